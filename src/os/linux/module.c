/* Linux: finds other copies of the library in the process. Each has an ELF note that points to its
 * flag, since a copy's symbols need not be visible. */
#include "../os.h"

#include <link.h>

#define NOTE_NAME "libprof"

extern __attribute__((visibility("hidden"))) uint32_t prof_impl_copy_is_active;
__attribute__((used)) uint32_t prof_impl_copy_is_active;

__asm__(".pushsection .note.libprof, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".long prof_impl_copy_is_active - .\n"
        ".popsection");

static const uint32_t *flag_in_notes(const char *at, const char *end) {
    while (end - at >= (ptrdiff_t)sizeof(ElfW(Nhdr))) {
        const ElfW(Nhdr) *note = (const void *)at;
        const char *name = at + sizeof *note;
        const char *content = name + round_up(note->n_namesz, 4);
        at = content + round_up(note->n_descsz, 4);
        if (at <= end && note->n_namesz == sizeof NOTE_NAME && note->n_descsz == 4 &&
            memcmp(name, NOTE_NAME, sizeof NOTE_NAME) == 0)
            return (const void *)(content + *(const int32_t *)(const void *)content);
    }
    return NULL;
}

static int look_at_module(struct dl_phdr_info *module, size_t size, void *user) {
    struct os_copies *copies = user;
    const char *name = module->dlpi_name && *module->dlpi_name ? module->dlpi_name : "the program";
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers */
        const char *start = (const char *)(module->dlpi_addr + segment->p_vaddr);
        const uint32_t *flag = segment->p_type == PT_NOTE && segment->p_align == 4
                                   ? flag_in_notes(start, start + segment->p_memsz)
                                   : NULL;
        if (flag == &prof_impl_copy_is_active)
            copies->own = name;
        else if (flag && *flag)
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
