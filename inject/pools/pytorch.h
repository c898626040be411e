/* Makes an event of each block from PyTorch's CUDA allocator, whether Python or C++ asks for it. */
#ifndef CUFAULT_INJECT_POOLS_PYTORCH_H
#define CUFAULT_INJECT_POOLS_PYTORCH_H

#include "inject/loader/elf_symbols.h"

/*
 * The hook for a reference of an object that is being loaded, or NULL if it needs none. The caller
 * holds the process's lock.
 */
void *pytorch_hook_for(const struct reference *reference);

/* Hooks the allocator if it exists by now, and has no hooks yet. The lock must not be held. */
void pytorch_attach(void);

#endif
