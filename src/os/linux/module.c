/* Linux: the module that has this copy of the library, and other copies in the process. Each has an
 * ELF note that points to its flag, since a copy's symbols need not be visible. */
#include "loader.h"

#include <errno.h>
#include <stdlib.h>

#define NOTE_NAME "libprof"

extern __attribute__((visibility("hidden"))) uint32_t prof_impl_copy_is_active;
__attribute__((used)) uint32_t prof_impl_copy_is_active;

__asm__(".pushsection .note.libprof, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".long prof_impl_copy_is_active - .\n"
        ".popsection");

static struct {
    bool is_permanent;
    void (*at_exit)(int status);
} own_module;

static bool is_marked_nodelete(const void *dynamic_section) {
    for (const ElfW(Dyn) *entry = dynamic_section; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS_1)
            return entry->d_un.d_val & DF_1_NODELETE;
    return false;
}

static int look_at_module(struct dl_phdr_info *module, size_t size, void *user) {
    struct os_copies *copies = user;
    const bool is_program = !module->dlpi_name || !*module->dlpi_name;
    const char *name = is_program ? "the program" : module->dlpi_name;
    const void *dynamic_section = NULL;
    const char *note = loader_find_note(module, NOTE_NAME, 1, &size);
    const uint32_t *flag =
        size == 4 ? (const void *)(note + *(const int32_t *)(const void *)note) : NULL;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
            dynamic_section = memory_at(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    if (flag == &prof_impl_copy_is_active) {
        copies->own = name;
        own_module.is_permanent =
            is_program || (dynamic_section && is_marked_nodelete(dynamic_section));
    } else if (flag && *flag) {
        copies->other = name;
    }
    return 0;
}

INTERNAL struct os_copies os_announce_copy(void) {
    struct os_copies copies = {"this module", NULL};
    prof_impl_copy_is_active = 1;
    (void)dl_iterate_phdr(look_at_module, &copies);
    return copies;
}

INTERNAL bool os_copy_is_permanent(void) {
    return own_module.is_permanent;
}

static void exit_without_status(void) {
    own_module.at_exit(0);
}

#ifdef __GLIBC__
static void exit_with_status(int status, void *unused) {
    (void)unused;
    own_module.at_exit(status);
}
#endif

/* Only on_exit tells the status, but unlike atexit it would call into a module that is gone. */
INTERNAL int os_on_exit(void (*at_exit)(int status)) {
    own_module.at_exit = at_exit;
#ifdef __GLIBC__
    if (own_module.is_permanent)
        return on_exit(exit_with_status, NULL) ? ENOMEM : 0;
#endif
    return atexit(exit_without_status) ? ENOMEM : 0;
}
