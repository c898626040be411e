/* Breaks the memory that is in use down by who holds it. */
#ifndef CUFAULT_HARNESS_VERDICT_MEMORY_BREAKDOWN_H
#define CUFAULT_HARNESS_VERDICT_MEMORY_BREAKDOWN_H

#include "harness/verdict/run.h"

extern const char *const holder_type_names[];

/* Both leave out what is empty. A cache or a library is one holder in each process. */
void breakdown_add(holder_list *holders, uint32_t process, enum holder_type type, uint64_t bytes);
void breakdown_add_site(holder_list *holders, uint32_t process, enum call_id call,
                        const struct stack *stack, const struct site_totals *totals);

/*
 * Call this once the sites of one process have been added, from the index `first` on. Tensors lie
 * inside their pool's blocks, so this leaves the pool only its idle rest. Tensors that lie in no
 * known pool are dropped, as whatever is around them is counted.
 */
void breakdown_take_out_tensors(holder_list *holders, size_t first);

/* Makes one holder of the tensors of each place, and puts the largest first. */
void breakdown_sort(holder_list *holders);

#endif
