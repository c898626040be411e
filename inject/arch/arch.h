/* Chooses the processor's own header. The build chooses its assembly files. */
#ifndef CUFAULT_INJECT_ARCH_ARCH_H
#define CUFAULT_INJECT_ARCH_ARCH_H

#if defined(__x86_64__)
#include "inject/arch/x86_64/arch.h"
#else
#error "The injector has no folder in inject/arch for this processor."
#endif

#endif
