/* Why a call did not fit, under a cap or in a shortage. */
#ifndef CUFAULT_INJECT_RULES_REFUSAL_H
#define CUFAULT_INJECT_RULES_REFUSAL_H

#include "common/state/journal.h"

/* The sizes are those of a shortage_record. */
struct refusal {
    enum refusal_cause cause;
    int card;
    uint64_t size, need, room;
    bool is_armed; /* The shortage is one that the program has armed itself. */
};

#endif
