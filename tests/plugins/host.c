/* host ROUNDS PLUGIN...: loads, calls and unloads each plug-in in turn. Fails if one stays loaded.
 */
#include <prof/prof.h>

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#    include <windows.h>

static const char *play_once(const char *path) {
    PROF_BLOCK("host");
    HMODULE module = LoadLibraryA(path);
    if (!module)
        return "not loaded";
    ((void (*)(void))GetProcAddress(module, "play"))();
    FreeLibrary(module);
    return GetModuleHandleA(path) ? "pinned" : NULL;
}
#else
#    include <dlfcn.h>

static const char *play_once(const char *path) {
    PROF_BLOCK("host");
    void *module = dlopen(path, RTLD_NOW);
    void (*play)(void) = NULL;
    if (!module)
        return dlerror();
    *(void **)&play = dlsym(module, "play");
    play();
    dlclose(module);
    return dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? "pinned" : NULL;
}
#endif

int main(int argc, char **argv) {
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (int i = 2; i < argc; i++) {
            const char *failure = play_once(argv[i]);
            if (failure)
                return fprintf(stderr, "%s: %s\n", argv[i], failure) != 0;
        }
    }
    return 0;
}
