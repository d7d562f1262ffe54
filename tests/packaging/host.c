/* Loads a module, calls its play() on a thread, and unloads it before that thread exits. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *load_and_play(void *path) {
    void *module = dlopen(path, RTLD_NOW);
    int (*play)(void) = NULL;
    if (module)
        *(void **)&play = dlsym(module, "play");
    return play && play() == 0 && dlclose(module) == 0 ? path : NULL;
}

int main(int argc, char **argv) {
    pthread_t thread;
    void *result = NULL;
    if (argc == 2 && pthread_create(&thread, NULL, load_and_play, argv[1]) == 0)
        pthread_join(thread, &result);
    return !result;
}
