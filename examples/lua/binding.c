/* No function here may raise an error between a fiber switch and the switch back. */
#include "binding.h"

#include <prof/prof.h>

#include <lauxlib.h>

#define BLOCK_TYPE "prof.block"
#define COROUTINES "prof.coroutines"

struct coroutine {
    prof_fiber fiber;
    bool is_finished; /* its blocks have been given up */
};

/* The site of the line that calls. */
static prof_site_id define_here(lua_State *lua, const char *name, const char *category) {
    lua_Debug caller;
    if (!lua_getstack(lua, 1, &caller) || !lua_getinfo(lua, "Sl", &caller))
        return prof_define(name, NULL, 0, category, 0);
    return prof_define(name, caller.short_src,
                       caller.currentline > 0 ? (uint32_t)caller.currentline : 0, category, 0);
}

/* The first argument is a result of prof.define, which is quicker, or a name. */
static prof_site_id site_argument(lua_State *lua) {
    return lua_isinteger(lua, 1) ? (prof_site_id)lua_tointeger(lua, 1)
                                 : define_here(lua, luaL_checkstring(lua, 1), NULL);
}

static int define(lua_State *lua) {
    lua_pushinteger(lua, define_here(lua, luaL_checkstring(lua, 1), luaL_optstring(lua, 2, NULL)));
    return 1;
}

/* The one at this index. It lasts as long as the coroutine. */
static struct coroutine *coroutine_at(lua_State *lua, int index) {
    struct coroutine *found;
    index = lua_absindex(lua, index);
    lua_getfield(lua, LUA_REGISTRYINDEX, COROUTINES);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    found = lua_touserdata(lua, -1);
    if (!found) {
        lua_pushvalue(lua, index);
        found = lua_newuserdatauv(lua, sizeof *found, 0);
        *found = (struct coroutine){0};
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 2);
    return found;
}

/* A name goes with the event and not into a site, so there may be any number of them. */
static int block(lua_State *lua) {
    size_t size = 0;
    const char *name = lua_isinteger(lua, 1) ? NULL : luaL_checklstring(lua, 1, &size);
    const prof_site_id site = name ? define_here(lua, "(lua)", NULL) : site_argument(lua);
    prof_handle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    luaL_setmetatable(lua, BLOCK_TYPE);
    *handle = name ? prof_begin_named(site, name, size) : prof_begin(site);
    return 1;
}

static int close_block(lua_State *lua) {
    prof_handle *handle = luaL_checkudata(lua, 1, BLOCK_TYPE);
    lua_pushthread(lua);
    if (!coroutine_at(lua, -1)->is_finished)
        prof_end(*handle);
    *handle = (prof_handle){0};
    return 0;
}

static int arg(lua_State *lua) {
    size_t size;
    const prof_site_id site = site_argument(lua);
    if (lua_isinteger(lua, 2)) {
        prof_arg_int(site, lua_tointeger(lua, 2));
    } else if (lua_type(lua, 2) == LUA_TNUMBER) {
        prof_arg_double(site, lua_tonumber(lua, 2));
    } else {
        const char *text = luaL_tolstring(lua, 2, &size);
        prof_arg_text(site, text, size);
    }
    return 0;
}

static int counter(lua_State *lua) {
    if (lua_isinteger(lua, 2))
        prof_counter_int(site_argument(lua), lua_tointeger(lua, 2));
    else
        prof_counter_double(site_argument(lua), luaL_checknumber(lua, 2));
    return 0;
}

static int mark(lua_State *lua) {
    prof_mark(site_argument(lua), PROF_SCOPE_THREAD);
    return 0;
}

static int log_line(lua_State *lua) {
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    prof_message(define_here(lua, "message", NULL), PROF_LOG_INFO, text, size);
    return 0;
}

/* coroutine.resume or coroutine.close, which is the upvalue, as the coroutine's fiber. */
static int run_on_fiber(lua_State *lua) {
    lua_State *thread = lua_tothread(lua, 1);
    struct coroutine *coroutine;
    prof_fiber caller;
    lua_Debug unused;
    bool runs;
    int status;
    luaL_argexpected(lua, thread, 1, "coroutine");
    coroutine = coroutine_at(lua, 1);
    /* Lua refuses one that is running, or has resumed another. */
    runs = !coroutine->is_finished &&
           (lua_status(thread) != LUA_OK || !lua_getstack(thread, 0, &unused));
    lua_pushvalue(lua, 1); /* This copy keeps it alive. */
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_rotate(lua, 1, 2);
    if (runs)
        prof_fiber_switch(&caller, &coroutine->fiber);
    status = lua_pcall(lua, lua_gettop(lua) - 2, LUA_MULTRET, 0);
    if (runs) {
        coroutine->is_finished = lua_status(thread) != LUA_YIELD;
        prof_fiber_switch(coroutine->is_finished ? NULL : &coroutine->fiber, &caller);
    }
    return status == LUA_OK ? lua_gettop(lua) - 1 : lua_error(lua);
}

static void wrap_function(lua_State *lua, const char *name) {
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, run_on_fiber, 1);
    lua_setfield(lua, -2, name);
}

void binding_open(lua_State *lua) {
    static const luaL_Reg functions[] = {{"define", define},   {"block", block}, {"arg", arg},
                                         {"counter", counter}, {"mark", mark},   {"log", log_line},
                                         {NULL, NULL}};
    static const char wrap[] =
        "local create, resume, close = coroutine.create, coroutine.resume, coroutine.close\n"
        "local function finish(co, ok, ...)\n"
        "  if ok then return ... end\n"
        "  if coroutine.status(co) == 'dead' then close(co) end\n"
        "  error((...), 0)\n"
        "end\n"
        "function coroutine.wrap(body)\n"
        "  local co = create(body)\n"
        "  return function(...) return finish(co, resume(co, ...)) end\n"
        "end\n";
    luaL_newmetatable(lua, BLOCK_TYPE);
    lua_pushcfunction(lua, close_block);
    lua_setfield(lua, -2, "__close");
    luaL_newmetatable(lua, COROUTINES); /* with weak keys, and its own metatable */
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_pushvalue(lua, -1);
    lua_setmetatable(lua, -2);
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    lua_setglobal(lua, "prof");
    lua_getglobal(lua, "coroutine");
    wrap_function(lua, "resume");
    wrap_function(lua, "close");
    lua_pop(lua, 3);
    if (luaL_dostring(lua, wrap))
        lua_error(lua);
}
