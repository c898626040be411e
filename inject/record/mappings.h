/* Reads this process's mappings, without allocating. Needs the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_MAPPINGS_H
#define CUFAULT_INJECT_RECORD_MAPPINGS_H

#include <stdint.h>

/*
 * The kernel's name for the file mapped at `address`, which is right even after a change of
 * directory; or NULL. It lasts until the next call.
 */
const char *mappings_path_at(uintptr_t address);

#endif
