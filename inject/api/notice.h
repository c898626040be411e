/* Text that cufault.h hands to the program. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_API_NOTICE_H
#define CUFAULT_INJECT_API_NOTICE_H

#include <stddef.h>

#include "common/state/journal.h"

/* What does not fit is cut off. */
struct notice {
    char text[128 << 10];
    size_t length;
};

void notice_clear(struct notice *notice);
void notice_add(struct notice *notice, const char *pattern, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds "64 MiB", or "1000 bytes" where no unit is exact. */
void notice_add_size(struct notice *notice, uint64_t bytes);

/* Adds "cudaMalloc(64 MiB) at solver_init  solver.c:48", without the size if that is 0. */
void notice_add_call(struct notice *notice, const struct site_record *site, uint64_t size);

/* Adds "PyTorch at forward  model.py:12" for a tensor's site, and its call for any other. */
void notice_add_source(struct notice *notice, const struct site_record *site);

/* Adds a line "12 /path/model.py" for each Python frame of the site. */
void notice_add_python_stack(struct notice *notice, const struct site_record *site);

#endif
