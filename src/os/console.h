/* The porting header of the prof command: its terminal and its text, which is UTF-8. */
#ifndef PROF_OS_CONSOLE_H
#define PROF_OS_CONSOLE_H

#include "os.h"

#include <stdio.h>

/* Call it first. It makes the arguments UTF-8, and the standard streams pass bytes as they are. */
void os_console_open(int *count, char ***words);
bool os_is_terminal(FILE *stream);
/* Of standard output; 0 if it is not known. */
size_t os_terminal_rows(void);
/* Reads what is there, unlike fread. Returns 0 at the end, or -1 with errno set. */
ptrdiff_t os_read_some(FILE *stream, void *buffer, size_t size);
/* 0 unless it is a regular file. */
uint64_t os_file_size(FILE *stream);

#define OS_NOT_UTF8 UINT32_MAX
/* Takes one character, or one byte that begins none. */
uint32_t os_take_character(const char **text);
/* The terminal columns that it takes; -1 if it is not printable. */
int os_character_width(uint32_t character);

/* As 2026-12-25 21:30:00 +0100, or empty. */
void os_local_time_text(uint64_t wall_ns, char *text, size_t size);

#endif
