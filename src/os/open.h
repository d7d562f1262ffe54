/* For the reader, which has no port: opens a file by its UTF-8 path. */
#ifndef PROF_OS_OPEN_H
#define PROF_OS_OPEN_H

#include <errno.h>
#include <stdio.h>

#ifdef _WIN32
#    include <wchar.h>
#    include <windows.h>
#endif

/* NULL, with errno set, on failure. A child process does not inherit it. */
static inline FILE *os_open_to_read(const char *path) {
#ifdef _WIN32
    wchar_t wide[4096];
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide,
                               sizeof wide / sizeof *wide)
               ? _wfopen(wide, L"rbN")
               : NULL;
#else
    return fopen(path, "rbe");
#endif
}

#endif
