-- Blocks in a script that yields and fails inside them.
local THINK = prof.define("think", "ai")

-- One block that lasts for two frames.
local patrol = coroutine.wrap(function(name)
  local _ <close> = prof.block("patrol " .. name)
  prof.arg("speed", 1.5)
  coroutine.yield()
  prof.mark("arrived")
end)

local doomed = coroutine.create(function()
  local _ <close> = prof.block("doomed")
  coroutine.yield()
  error("in a coroutine", 0)
end)

function update(frame)
  local _ <close> = prof.block(THINK)
  if frame < 3 then
    patrol("guard")
    coroutine.resume(doomed)
    prof.counter("distance", raycast(frame))
  else
    coroutine.close(doomed)
    raycast("not a number")
  end
end
