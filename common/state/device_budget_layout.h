/* How the run state holds the cards' budgets. device_budget.h works on them. */
#ifndef CUFAULT_COMMON_STATE_DEVICE_BUDGET_LAYOUT_H
#define CUFAULT_COMMON_STATE_DEVICE_BUDGET_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/hash.h"

enum {
    MAX_CARDS = 64,
    HOST_CARD = 0,
    FIRST_DEVICE_CARD = 1, /* every device has the same caps as this one */
    NO_CARD = -1,
    MAX_SHARES = 512,
    DELAY_SLOTS = 32,
};

/*
 * A card is known by its UUID, because processes and NVML may each number the devices differently.
 */
struct card {
    _Atomic uint64_t id;
    uint64_t context_bytes; /* 0 unless the harness has measured it */
    bool context_is_estimate;
    _Atomic uint64_t attempts; /* The attempts to allocate, which `frees.delay` can count. */
    _Atomic uint64_t peak;
    _Atomic uint64_t unseen; /* on an occupied card: what the driver took beyond the count */
};

static inline uint64_t card_id(const unsigned char uuid[16])
{
    return hash_bytes(HASH_START, uuid, 16) | 1;
}

struct delay {
    _Atomic uint64_t until, bytes;
};

/* What one process takes from one card. */
struct share {
    _Atomic uint32_t owner; /* an index in the process table, plus 1 */
    _Atomic int32_t card;
    _Atomic uint64_t claim; /* what it is about to add */
    _Atomic uint64_t held;
    _Atomic uint64_t idle, contexts, graphs, managed; /* parts of `held` */
    _Atomic uint64_t syncs;
    struct delay delays[2][DELAY_SLOTS]; /* of plain blocks, and of those from a pool */
};

#endif
