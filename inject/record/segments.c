#include "inject/record/segments.h"

#include <link.h>
#include <stdatomic.h>

static _Atomic int closing;
static _Atomic bool has_closed;

static int check_object(struct dl_phdr_info *info, size_t size, void *data)
{
    struct segment *wanted = data;

    (void)size;
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++) {
        uintptr_t start = info->dlpi_addr + each->p_vaddr;

        if (each->p_type == PT_LOAD && wanted->start - start < each->p_memsz) {
            *wanted =
                (struct segment){start, start + each->p_memsz, info->dlpi_addr, info->dlpi_name};
            return 1;
        }
    }
    return 0;
}

bool segment_find(uintptr_t address, struct segment *segment)
{
    *segment = (struct segment){address, address + 1, 0, ""};
    return dl_iterate_phdr(check_object, segment);
}

static int read_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(struct segment_changes *)changes = (struct segment_changes){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct segment_changes segments_changes(void)
{
    struct segment_changes changes = {0};

    dl_iterate_phdr(read_changes, &changes);
    return changes;
}

void segments_begin_close(void)
{
    closing++;
}

void segments_end_close(void)
{
    has_closed = true;
    closing--;
}

bool segments_may_have_gone(void)
{
    return closing || (has_closed && atomic_exchange(&has_closed, false));
}
