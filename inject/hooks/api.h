/* The functions that the injector exports under its own name. */
#ifndef CUFAULT_INJECT_HOOKS_API_H
#define CUFAULT_INJECT_HOOKS_API_H

#include "inject/hooks/driver.h"

/* What cufault.h forwards to. */
EXPORT void cufault_mark(const char *name);

/* Does nothing, for each injected fault: a place for a debugger's breakpoint. */
EXPORT void cufault_fault_fired(const char *call, uint64_t size, int status);

#endif
