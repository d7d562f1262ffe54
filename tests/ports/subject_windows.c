/* A program for the tests on Windows to run. Its argument says what it does. */
#include "../vocabulary.h"

#include <prof/prof.h>

#include <string.h>
#include <windows.h>

int main(int argc, char **argv) {
    const char *what = argc > 1 ? argv[1] : "";
    if (strcmp(what, "vocabulary") == 0)
        return record_vocabulary();
    prof_start(NULL);
    PROF_BEGIN("last block");
    PROF_MARK("last mark");
    if (strcmp(what, "die") == 0)
        TerminateProcess(GetCurrentProcess(), 9);
    if (strcmp(what, "main-exits") == 0)
        ExitThread(0);
    return 7;
}
