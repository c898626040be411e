/* Lets a process outlive a mapped file that another has cut short. The lost part reads as 0. */
#ifndef CUFAULT_COMMON_GUARD_H
#define CUFAULT_COMMON_GUARD_H

#include <stdbool.h>
#include <stddef.h>

/* Takes SIGBUS over. A process guards one mapping, the newest. */
void guard_mapping(void *start, size_t size);

/* True once a part of that mapping is no longer the file's. */
bool guard_was_needed(void);

#endif
