/* Decides which of the objects that a run leaves beyond its baseline are leaks. */
#ifndef CUFAULT_HARNESS_VERDICT_LEAK_RULES_H
#define CUFAULT_HARNESS_VERDICT_LEAK_RULES_H

#include "harness/verdict/balance.h"

enum process_end {
    END_WENT_ON,   /* The program got over the fault. */
    END_GAVE_UP,   /* It ended with an error, and its `main` need not free what it holds. */
    END_MUST_FREE, /* It ended with an error, and the plan wants its error paths to free everything.
                    */
};

/* Lowers the excess of each balance to what is leaked, and says what became of the rest. */
void leak_rules_apply(const balance_list *balances, enum process_end end);

#endif
