/*
 * Says what is wrong with a call, going by the ledger.
 *
 * The ledger does not see every object, such as imported memory or a graph's own. So these are only
 * suspicions, and the caller withdraws one when the driver accepts the call.
 */
#ifndef CUFAULT_INJECT_LEDGER_MISUSE_H
#define CUFAULT_INJECT_LEDGER_MISUSE_H

#include "inject/ledger/ledger.h"

struct suspicion {
    enum misuse_type type; /* This is MISUSE_NONE if all is well. */
    uint32_t made_at, freed_at;
    uint64_t bytes;
};

/* The most recent allocation that failed, by injection or for real. */
struct failed_allocation {
    uint32_t site; /* This is 0 until there is one. */
    uint64_t size;
};

struct suspicion suspect_release(const struct ledger *ledger, enum object_kind kind, uint64_t id);
struct suspicion suspect_registration(const struct ledger *ledger, uint64_t address, uint64_t size);

/*
 * Judges an operand that has no memory behind it. `made_at` is 0 if no allocation has failed, and
 * the type is MISUSE_NONE if the address is too high to be an offset from a null pointer.
 */
struct suspicion suspect_null(uint64_t address, const struct failed_allocation *failed);

/* Judges one operand of a copy or a set. */
struct suspicion suspect_access(const struct ledger *ledger, uint64_t address,
                                const struct failed_allocation *failed);

#endif
