/* libprof for Lua 5.4, through the functions of prof/sites.h alone.
 *
 *     local PATH = prof.define("find path", "ai")
 *     local _ <close> = prof.block(PATH)      -- or a name: prof.block("npc " .. id)
 *     prof.arg("nodes", 12); prof.counter("npcs", 3); prof.mark("lost"); prof.log("hello")
 *
 * A block ends with its variable's scope, also when an error leaves that. Each coroutine is a
 * fiber, so its blocks are suspended when it yields. */
#ifndef LUA_BINDING_H
#define LUA_BINDING_H

#include <lua.h>

/* Sets the global `prof`, and wraps the functions of `coroutine`. Call it after luaL_openlibs. */
void binding_open(lua_State *lua);

#endif
