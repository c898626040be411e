/* Breaks the memory that is in use down by who holds it. */
#ifndef CUFAULT_HARNESS_VERDICT_PORTIONS_H
#define CUFAULT_HARNESS_VERDICT_PORTIONS_H

#include "harness/verdict/run.h"

extern const char *const portion_type_names[];

/* Both leave out what is empty. A cache or a library gets one portion for each process. */
void portions_add(portion_list *portions, uint32_t process, enum portion_type type, uint64_t bytes);
void portions_add_site(portion_list *portions, uint32_t process, enum call_id call,
                       const struct stack *stack, const struct account *account);

/* Puts the largest first. */
void portions_sort(portion_list *portions);

#endif
