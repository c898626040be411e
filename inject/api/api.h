/* The functions that the injector exports under its own name. include/cufault.h has their
 * contracts. */
#ifndef CUFAULT_INJECT_API_API_H
#define CUFAULT_INJECT_API_API_H

#define CUFAULT_TYPES_ONLY
#include "include/cufault.h"
#include "inject/record/interposition.h"

EXPORT int cufault_is_active(void);
EXPORT void cufault_mark(const char *name);
EXPORT int cufault_arm(const char *rule);
EXPORT int cufault_arm_nth(const char *rule, uint64_t nth, uint64_t times);
EXPORT void cufault_lift(void);
EXPORT int64_t cufault_read(enum cufault_counter counter);
EXPORT const char *cufault_first_fault(void);
EXPORT const char *cufault_live(void);
EXPORT void cufault_checkpoint(void);
EXPORT const char *cufault_growth(void);
EXPORT int cufault_sweep_begin(const char *rule);
EXPORT int cufault_sweep_next(void);
EXPORT int cufault_sweep_end(void);
EXPORT const char *cufault_error(void);

/* Does nothing, for each injected fault: a place for a debugger's breakpoint. */
EXPORT void cufault_fault_fired(const char *call, uint64_t size, int status);

#endif
