/* Windows: the console. */
#include "../console.h"
#include "windows.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdlib.h>
#include <time.h>

static UINT old_code_page;

static void restore_code_page(void) {
    (void)fflush(stdout);
    (void)SetConsoleOutputCP(old_code_page);
}

static HANDLE handle_of_stream(FILE *stream) {
    return (HANDLE)_get_osfhandle(_fileno(stream)); /* NOLINT(performance-no-int-to-ptr) */
}

/* The arguments last for the process. */
void os_console_open(int *count, char ***words) {
    FILE *const streams[] = {stdin, stdout, stderr};
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), count);
    *words = wide ? calloc((size_t)*count + 1, sizeof **words) : NULL;
    for (int i = 0; *words && i < *count; i++) {
        const size_t size = 3 * wcslen(wide[i]) + 1;
        if (((*words)[i] = malloc(size)) == NULL || !narrow(wide[i], (*words)[i], size))
            abort();
    }
    if (!*words)
        abort();
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        DWORD mode;
        (void)_setmode(_fileno(streams[i]), _O_BINARY);
        if (i && GetConsoleMode(handle_of_stream(streams[i]), &mode))
            (void)SetConsoleMode(handle_of_stream(streams[i]),
                                 mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    old_code_page = GetConsoleOutputCP();
    if (old_code_page && atexit(restore_code_page) == 0)
        (void)SetConsoleOutputCP(CP_UTF8);
}

bool os_is_terminal(FILE *stream) {
    return GetConsoleMode(handle_of_stream(stream), &(DWORD){0});
}

size_t os_terminal_rows(void) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(handle_of_stream(stdout), &screen)
               ? (size_t)(screen.srWindow.Bottom - screen.srWindow.Top + 1)
               : 0;
}

ptrdiff_t os_read_some(FILE *stream, void *buffer, size_t size) {
    return _read(_fileno(stream), buffer, (unsigned)min_u64(size, GIB));
}

uint64_t os_file_size(FILE *stream) {
    LARGE_INTEGER size;
    return GetFileType(handle_of_stream(stream)) == FILE_TYPE_DISK &&
                   GetFileSizeEx(handle_of_stream(stream), &size)
               ? (uint64_t)size.QuadPart
               : 0;
}

/* The shortest start of the text that is valid is its first character. */
uint32_t os_take_character(const char **text) {
    for (int size = 1; size <= 4 && (*text)[size - 1]; size++) {
        wchar_t units[2];
        const int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, *text, size, units, 2);
        if (count) {
            *text += size;
            return count == 1 ? units[0]
                              : 0x10000 + ((units[0] & 0x3ffU) << 10 | (units[1] & 0x3ffU));
        }
    }
    ++*text;
    return OS_NOT_UTF8;
}

/* Windows has no wcwidth. Past its first plane, what programs print is mostly emoji, which are
 * wide. */
int os_character_width(uint32_t character) {
    const wchar_t unit = (wchar_t)character;
    WORD kind = 0;
    WORD form = 0;
    if (character > 0xffff)
        return character == OS_NOT_UTF8 ? -1 : 2;
    (void)GetStringTypeW(CT_CTYPE1, &unit, 1, &kind);
    (void)GetStringTypeW(CT_CTYPE3, &unit, 1, &form);
    if (!kind || kind & C1_CNTRL || character == 0x2028 || character == 0x2029)
        return -1;
    if (form & C3_NONSPACING && character > 0xff)
        return 0;
    return form & (C3_FULLWIDTH | C3_IDEOGRAPH | C3_HIRAGANA | C3_KATAKANA) &&
                   !(form & C3_HALFWIDTH)
               ? 2
               : 1;
}

/* The C runtime's %z is a name, not an offset. */
void os_local_time_text(uint64_t wall_ns, char *text, size_t size) {
    const time_t seconds = (time_t)(wall_ns / SECOND);
    struct tm local;
    const size_t used =
        localtime_s(&local, &seconds) ? 0 : strftime(text, size, "%Y-%m-%d %H:%M:%S", &local);
    const int minutes = used ? (int)((_mkgmtime(&local) - seconds) / 60) : 0;
    text[used] = '\0';
    if (used)
        (void)snprintf(text + used, size - used, " %c%02d%02d", minutes < 0 ? '-' : '+',
                       abs(minutes) / 60, abs(minutes) % 60);
}
