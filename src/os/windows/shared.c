/* Windows: memory that is a file. Its maker keeps it open for writing, which tells others that the
 * process is alive. */
#include "windows.h"

#include <sddl.h>
#include <stdio.h>

/* A stopped recording's box stays mapped until the last thread lets go of it. */
#define MOST_SHARED 64

static struct shared_file {
    void *memory; /* NULL if the place is free */
    HANDLE file;
    HANDLE remover; /* the file goes when this is closed, or the process ends */
    uint64_t path_hash;
} shared_files[MOST_SHARED];

INTERNAL int windows_private_access(SECURITY_ATTRIBUTES *attributes) {
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } own;
    char rule[256];
    char *user = NULL;
    HANDLE token;
    DWORD size;
    int error = 0;
    *attributes = (SECURITY_ATTRIBUTES){sizeof *attributes, NULL, FALSE};
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return last_error();
    if (!GetTokenInformation(token, TokenUser, &own, sizeof own, &size) ||
        !ConvertSidToStringSidA(own.token.User.Sid, &user) ||
        snprintf(rule, sizeof rule, "D:P(A;OICI;FA;;;%s)", user) < 0 ||
        !ConvertStringSecurityDescriptorToSecurityDescriptorA(
            rule, SDDL_REVISION_1, &attributes->lpSecurityDescriptor, NULL))
        error = last_error();
    (void)LocalFree(user);
    (void)CloseHandle(token);
    return error;
}

/* A size above the file's own lengthens it, which reserves the space. */
static int map_file(HANDLE file, uint64_t size, bool writable, void **memory) {
    HANDLE mapping = CreateFileMappingW(file, NULL, writable ? PAGE_READWRITE : PAGE_READONLY,
                                        (DWORD)(size >> 32), (DWORD)size, NULL);
    int error;
    *memory =
        mapping ? MapViewOfFile(mapping, writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, 0) : NULL;
    error = *memory ? 0 : last_error();
    if (mapping)
        (void)CloseHandle(mapping);
    return error;
}

static bool remember_shared(void *memory, HANDLE file, const char *path) {
    for (struct shared_file *place = shared_files; place != shared_files + MOST_SHARED; place++) {
        void *none = NULL;
        if (COMPARE_EXCHANGE(&place->memory, &none, memory)) {
            place->file = file;
            place->remover = INVALID_HANDLE_VALUE;
            place->path_hash = hash_bytes(path, strlen(path));
            return true;
        }
    }
    return false;
}

/* The temporary attribute has the system keep it in memory for as long as it can. */
INTERNAL int os_shared_create(const char *path, size_t size, void **memory) {
    wchar_t wide[OS_PATH_MAX];
    SECURITY_ATTRIBUTES access;
    HANDLE file;
    int error = widen(path, wide);
    if (error || (error = windows_private_access(&access)) != 0)
        return error;
    file = CreateFileW(wide, GENERIC_READ | GENERIC_WRITE, SHARE_ALL, &access, CREATE_NEW,
                       FILE_ATTRIBUTE_TEMPORARY, NULL);
    error = file == INVALID_HANDLE_VALUE ? last_error() : map_file(file, size, true, memory);
    (void)LocalFree(access.lpSecurityDescriptor);
    if (!error && !remember_shared(*memory, file, path)) {
        (void)UnmapViewOfFile(*memory);
        error = ERROR_TOO_MANY_OPEN_FILES;
    }
    if (error && file != INVALID_HANDLE_VALUE) {
        (void)CloseHandle(file);
        (void)DeleteFileW(wide);
    }
    return error;
}

INTERNAL void windows_unmap_shared(void *memory) {
    struct shared_file *place = shared_files;
    while (place != shared_files + MOST_SHARED && LOAD_ORDERED(&place->memory) != memory)
        place++;
    if (place != shared_files + MOST_SHARED) {
        const struct shared_file own = *place;
        STORE_ORDERED(&place->memory, NULL);
        (void)UnmapViewOfFile(memory);
        (void)CloseHandle(own.file);
        if (own.remover != INVALID_HANDLE_VALUE)
            (void)CloseHandle(own.remover);
    } else {
        (void)UnmapViewOfFile(memory);
    }
}

INTERNAL bool os_shared_detach(void *memory, size_t size) {
    (void)memory, (void)size;
    return false;
}

/* A file cannot be deleted while it is mapped. */
INTERNAL void os_shared_remove(const char *path, uint64_t free_from, uint64_t free_size) {
    HANDLE remover = open_path(path, DELETE, SHARE_ALL, OPEN_EXISTING,
                               FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    (void)free_from, (void)free_size;
    if (remover == INVALID_HANDLE_VALUE)
        return;
    for (struct shared_file *place = shared_files; place != shared_files + MOST_SHARED; place++) {
        if (LOAD_ORDERED(&place->memory) && place->path_hash == hash_bytes(path, strlen(path))) {
            place->remover = remover;
            return;
        }
    }
    (void)CloseHandle(remover);
}

/* Another user's box cannot be opened at all. */
INTERNAL int os_view_open(struct os_view *view, const char *path) {
    HANDLE file =
        open_path(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, OPEN_EXISTING, 0);
    LARGE_INTEGER size = {.QuadPart = 0};
    int error = 0;
    *view = (struct os_view){.is_own = true,
                             .in_use = file == INVALID_HANDLE_VALUE &&
                                       last_error() == ERROR_SHARING_VIOLATION};
    if (view->in_use)
        file = open_path(path, GENERIC_READ, SHARE_ALL, OPEN_EXISTING, 0);
    if (file == INVALID_HANDLE_VALUE)
        return last_error();
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileSizeEx(file, &size) && size.QuadPart)
        error = map_file(file, 0, false, &view->memory);
    view->size = error ? 0 : (size_t)size.QuadPart;
    (void)CloseHandle(file);
    return error;
}

INTERNAL void os_view_close(struct os_view *view) {
    if (view->memory)
        (void)UnmapViewOfFile(view->memory);
}

/* A box is found by its name instead. */
INTERNAL int os_each_shared_file(uint32_t pid, void (*visit)(void *user, const char *path),
                                 void *user) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid);
    (void)visit, (void)user;
    return !process ? ERROR_NOT_FOUND : CloseHandle(process) ? 0 : last_error();
}
