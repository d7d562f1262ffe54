/* An engine that calls a script's `update` in each frame.
 *
 *     scripted examples/lua/npcs.lua lua.prof && prof stats lua.prof --tree */
#include "binding.h"

#include <prof/prof.h>

#include <lauxlib.h>
#include <lualib.h>

#define FRAMES 3

/* Lua's errors leave by longjmp, which skips the end of a C block. The next end around it gives it
 * up. */
static int raycast(lua_State *lua) {
    PROF_BLOCK("raycast");
    lua_pushnumber(lua, 2 * luaL_checknumber(lua, 1));
    return 1;
}

static void run_scripts(lua_State *lua, int frame) {
    PROF_BLOCK("scripts");
    lua_getglobal(lua, "update");
    lua_pushinteger(lua, frame);
    if (lua_pcall(lua, 1, 0, 0) != LUA_OK) {
        PROF_MESSAGE(PROF_LOG_ERROR, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
}

int main(int argc, char **argv) {
    const prof_config config = {.size = sizeof config, .output = argc > 2 ? argv[2] : "lua.prof"};
    lua_State *lua = luaL_newstate();
    if (!lua || prof_start(&config) != PROF_OK)
        return 1;
    luaL_openlibs(lua);
    binding_open(lua);
    lua_register(lua, "raycast", raycast);
    if (luaL_dofile(lua, argc > 1 ? argv[1] : "examples/lua/npcs.lua")) {
        (void)fprintf(stderr, "scripted: %s\n", lua_tostring(lua, -1));
        return 1;
    }
    for (int frame = 1; frame <= FRAMES; frame++) {
        PROF_BEGIN("frame");
        run_scripts(lua, frame);
        PROF_END();
    }
    lua_close(lua);
    return prof_stop() != PROF_OK;
}
