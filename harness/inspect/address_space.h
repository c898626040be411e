/* Reads the memory of another process, and tells what each part of it is for. */
#ifndef CUFAULT_HARNESS_INSPECT_ADDRESS_SPACE_H
#define CUFAULT_HARNESS_INSPECT_ADDRESS_SPACE_H

#include <sys/types.h>

#include "common/state/journal.h"
#include "harness/util/text.h"

typedef LIST(struct address_range) address_ranges;

struct address_space {
    pid_t process;
    int memory;
    address_ranges own_data, cuda_data; /* The variables of the program, and of NVIDIA's code. */
    address_ranges anonymous;           /* Writable memory with no file, in ascending order. */
    address_ranges heap;                /* The part of that which brk() gives. */
};

/* False, with errno set, if the system keeps the process closed. Close it either way. */
bool address_space_open(struct address_space *space, pid_t process);
void address_space_close(struct address_space *space);

/* Returns how many bytes could be read. */
size_t address_space_read(const struct address_space *space, uint64_t address, void *data,
                          size_t size);

/* The live part of the stack of each thread that waits in a system call, other than CUDA's own. */
address_ranges address_space_stacks(const struct address_space *space);

/* The one of these ascending ranges that holds the address, or NULL. */
const struct address_range *range_at(const struct address_range *ranges, size_t count,
                                     uint64_t address);

#endif
