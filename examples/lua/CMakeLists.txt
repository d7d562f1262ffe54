find_package(Lua 5.4 REQUIRED)

add_executable(scripted main.c binding.c)
target_include_directories(scripted SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(scripted PRIVATE prof::prof ${LUA_LIBRARIES})
