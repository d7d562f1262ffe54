/* Helpers for folders and for running programs, on Windows. A test that needs sh or fork is
 * skipped, and says so. */
#include "../support.h"

#include <windows.h>

/* tests/ports/run removes these folders. */
bool enter_new_folder(void) {
    static unsigned tests;
    char path[MAX_PATH + 32];
    const DWORD size = GetTempPathA(MAX_PATH, path);
    (void)snprintf(path + size, 32, "test-%lu-%lu-%u", GetCurrentProcessId(),
                   GetTickCount() % 100000, ++tests);
    return CreateDirectoryA(path, NULL) && SetCurrentDirectoryA(path);
}

bool remove_that_folder(void) {
    return SetCurrentDirectoryA("..");
}

static HANDLE inheritable_file(const char *path) {
    return CreateFileA(path, GENERIC_WRITE, 0,
                       &(SECURITY_ATTRIBUTES){sizeof(SECURITY_ATTRIBUTES), NULL, TRUE},
                       CREATE_ALWAYS, 0, NULL);
}

/* Runs `prof` or a program beside it, with plain arguments in which $golden stands for that folder.
 */
struct result shell(const char *command) {
    const char *golden = strstr(command, "\"$golden\"");
    const char *line = golden ? formatted("%.*s%s%s", (int)(golden - command), command, PROF_GOLDEN,
                                          golden + strlen("\"$golden\""))
                              : command;
    STARTUPINFOW start = {.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION process;
    wchar_t wide[1024];
    DWORD status = 0;
    if (strpbrk(line, "|;<>$=")) {
        print_message("SKIPPED from here on: it needs sh\n");
        skip();
    }
    start.hStdOutput = inheritable_file(".out");
    start.hStdError = inheritable_file(".err");
    MultiByteToWideChar(CP_UTF8, 0, line, -1, wide, LENGTH(wide));
    assert_true(CreateProcessW(NULL, wide, NULL, NULL, TRUE, 0, NULL, NULL, &start, &process));
    WaitForSingleObject(process.hProcess, INFINITE);
    GetExitCodeProcess(process.hProcess, &status);
    CloseHandle(start.hStdOutput);
    CloseHandle(start.hStdError);
    CloseHandle(process.hThread);
    CloseHandle(process.hProcess);
    return (struct result){(int)status, (const char *)read_whole_file(".out").data,
                           (const char *)read_whole_file(".err").data};
}

pid_t fork_to(int (*run)(void *), void *argument) {
    (void)run, (void)argument;
    print_message("SKIPPED from here on: it needs fork\n");
    skip();
    return 0;
}

int outcome_of(pid_t child) {
    fail_msg("there is no child %lld", (long long)child);
    return 0;
}

size_t count_files(const char *pattern) {
    wchar_t wide[MAX_PATH];
    WIN32_FIND_DATAW entry;
    HANDLE search = MultiByteToWideChar(CP_UTF8, 0, pattern, -1, wide, MAX_PATH)
                        ? FindFirstFileW(wide, &entry)
                        : INVALID_HANDLE_VALUE;
    size_t count = search != INVALID_HANDLE_VALUE;
    while (count && FindNextFileW(search, &entry))
        count++;
    FindClose(search);
    return count;
}
