/*
 * PyTorch runs a backward pass in threads of its own, which have no Python frames. These hooks give
 * them the frames of the thread that has started the pass, so that a site shows the user's line.
 */
#ifndef CUFAULT_INJECT_POOLS_AUTOGRAD_H
#define CUFAULT_INJECT_POOLS_AUTOGRAD_H

#include "inject/loader/elf_symbols.h"

/* The hook for a reference of an object that is being loaded, or NULL. The lock is held. */
void *autograd_hook_for(const struct reference *reference);

#endif
