/*
 * One budget for each device, and one for pinned memory, over all the processes of a run.
 *
 * A budget's use is the sum of its shares, and only a share's own process writes to it. So there is
 * no total to repair and no lock to break when a process dies: its share just stops counting.
 */
#ifndef CUFAULT_COMMON_STATE_DEVICE_BUDGET_H
#define CUFAULT_COMMON_STATE_DEVICE_BUDGET_H

#include "common/state/run.h"

#define NO_LIMIT UINT64_MAX

struct usage {
    uint64_t claimed, held, managed;
    uint64_t delayed; /* freed, but not yet available; not part of `held` */
};

/* What is left under `limit`. Claims are not taken off. */
uint64_t usage_room(struct usage usage, uint64_t limit);

/* Either is 0 for none. A card whose cap falls is as large as before, but more crowded. */
struct caps {
    uint64_t current, highest;
};

/* Adds the card if it is new. NO_CARD if there is no room for it. */
int card_find(struct state_run *run, uint64_t id);

struct caps card_caps(const struct state_run *run, int card);

/* The cap that the injector itself enforces, or NO_LIMIT. */
uint64_t card_counted_cap(const struct state_run *run, int card);

struct usage card_usage(const struct state_run *run, int card);

/* Ends the shares of processes that have died unnoticed. It makes system calls for each. */
void card_roll_call(struct state_run *run, int card);

/* NULL if all are taken. */
struct share *share_take(struct state_run *run, const struct state_process *process, int card);

/* NULL if the share does not count. */
const struct state_process *share_owner(const struct state_run *run, const struct share *share);

struct usage share_usage(const struct state_run *run, const struct share *share);

/*
 * True if `bytes` more fit under `limit`, whatever other processes are doing. The caller then adds
 * them to `held` and clears `claim`.
 */
bool share_claim(struct state_run *run, struct share *share, uint64_t bytes, uint64_t limit);

/* Keeps freed bytes unavailable for as long as the plan says. Call it before lowering `held`. */
void share_delay(const struct state_run *run, struct share *share, bool pooled, uint64_t bytes);
uint64_t share_delayed(const struct state_run *run, const struct share *share, bool pooled);

#endif
