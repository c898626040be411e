#include "common/state/device_budget.h"

#include <unistd.h>

#include "common/clock.h"
#include "common/rare.h"
#include "common/sizes.h"
#include "common/uncancelled.h"

enum {
    PAUSE_US = 50,
    PAUSES_PER_ROLL_CALL = 20,
};

/* Only a process that is stopped in the middle of its claim keeps one up for this long. */
#define PATIENCE SECOND

RARE int card_find(struct state_run *run, uint64_t id)
{
    for (int card = FIRST_DEVICE_CARD; card < MAX_CARDS; card++) {
        uint64_t known = 0;
        if (atomic_compare_exchange_strong(&run->cards[card].id, &known, id) || known == id)
            return card;
    }
    return NO_CARD;
}

struct caps card_caps(const struct state_run *run, int card)
{
    const struct memory_plan *plan = &run->plan.memory;
    uint64_t first = card == HOST_CARD ? plan->pinned_cap : plan->cap;
    struct caps caps = {first, first};
    uint64_t latest = 0;

    for (uint32_t i = 0; card != HOST_CARD && i < min_u64(plan->change_count, MAX_CHANGES); i++) {
        uint64_t time = run->changed_at[i];
        if (!time || time > now())
            continue;
        caps.highest = first ? max_u64(caps.highest, plan->changes[i].cap) : 0;
        if (time >= latest) {
            latest = time;
            caps.current = plan->changes[i].cap;
        }
    }
    return caps;
}

uint64_t card_counted_cap(const struct state_run *run, int card)
{
    bool counted = card == HOST_CARD || run->plan.memory.counted;
    uint64_t cap = counted ? card_caps(run, card).current : 0;

    return cap ? cap : NO_LIMIT;
}

uint64_t usage_room(struct usage usage, uint64_t limit)
{
    return sub_sat(limit, usage.held + usage.delayed);
}

static uint32_t share_count(const struct state_run *run)
{
    return (uint32_t)min_u64(run->share_count, MAX_SHARES);
}

const struct state_process *share_owner(const struct state_run *run, const struct share *share)
{
    uint32_t owner = share->owner;

    if (!owner || owner > min_u64(run->process_count, MAX_PROCESSES))
        return NULL;
    return run->processes[owner - 1].flags & PROCESS_ENDS ? NULL : &run->processes[owner - 1];
}

/* A process that has called exit() may still be running its libraries' destructors. */
static bool is_vacant(const struct state_run *run, uint32_t owner)
{
    if (!owner || owner > run->process_count)
        return !owner;

    const struct state_process *process = &run->processes[owner - 1];
    return (process->flags & PROCESS_ENDS & ~(uint32_t)PROCESS_EXITED) || state_has_died(process);
}

struct share *share_take(struct state_run *run, const struct state_process *process, int card)
{
    for (uint32_t i = 0; i < MAX_SHARES; i++) {
        struct share *share = &run->shares[i];
        uint32_t owner = share->owner;

        if (!is_vacant(run, owner) ||
            !atomic_compare_exchange_strong(&share->owner, &owner, UINT32_MAX))
            continue;
        share->card = card;
        share->claim = share->held = share->idle = share->managed = 0;
        share->contexts = share->graphs = 0;
        for (int slot = 0; slot < DELAY_SLOTS; slot++)
            share->delays[false][slot].until = share->delays[true][slot].until = 0;

        uint32_t count = run->share_count;
        while (count <= i && !atomic_compare_exchange_weak(&run->share_count, &count, i + 1))
            continue;
        share->owner = (uint32_t)(process - run->processes) + 1;
        return share;
    }
    return NULL;
}

/* A delay is over when this has reached its `until`. */
static uint64_t delay_clock(const struct state_run *run, const struct share *share)
{
    switch (run->plan.memory.delay_type) {
    case DELAY_TIME:
        return now();
    case DELAY_SYNC:
        return share->syncs;
    default:
        return run->cards[(unsigned)share->card % MAX_CARDS].attempts;
    }
}

/* Frees that end at about the same time share a slot, and all last as long as the last of them. */
RARE void share_delay(const struct state_run *run, struct share *share, bool pooled, uint64_t bytes)
{
    uint64_t length = run->plan.memory.delay;
    uint64_t until = delay_clock(run, share) + length;
    uint64_t width = rounded_up(length, DELAY_SLOTS - 2) / (DELAY_SLOTS - 2);
    struct delay *slot = &share->delays[pooled][until / max_u64(width, 1) % DELAY_SLOTS];

    if (slot->until <= until - length)
        slot->bytes = 0;
    slot->bytes += bytes;
    slot->until = until;
}

uint64_t share_delayed(const struct state_run *run, const struct share *share, bool pooled)
{
    if (run->plan.memory.delay_type == DELAY_NONE)
        return 0;

    uint64_t clock = delay_clock(run, share);
    uint64_t bytes = 0;
    for (int i = 0; i < DELAY_SLOTS; i++)
        if (share->delays[pooled][i].until > clock)
            bytes += share->delays[pooled][i].bytes;
    return bytes;
}

/* Bytes move from a claim to what is held, and on to a delay: reading in that order misses none. */
struct usage share_usage(const struct state_run *run, const struct share *share)
{
    struct usage usage = {.claimed = share->claim};

    usage.held = share->held;
    usage.managed = share->managed;

    uint64_t idle = share->idle;
    usage.delayed =
        share_delayed(run, share, false) + sub_sat(share_delayed(run, share, true), idle);
    return usage;
}

/* `own` counts even while its process exits. Sets `*yield` if an earlier share has a claim up. */
static struct usage add_up(const struct state_run *run, int card, const struct share *own,
                           bool *yield)
{
    struct usage sum = {0};

    for (const struct share *share = run->shares; share < run->shares + share_count(run); share++) {
        if (share != own && (!share_owner(run, share) || share->card != card))
            continue;

        struct usage usage = share_usage(run, share);
        sum.claimed += usage.claimed;
        sum.held += usage.held;
        sum.delayed += usage.delayed;
        sum.managed += usage.managed;
        *yield |= own && share < own && usage.claimed;
    }
    return sum;
}

OUT_OF_LINE struct usage card_usage(const struct state_run *run, int card)
{
    return add_up(run, card, NULL, &(bool){false});
}

/*
 * Each claimant shows its claim before it looks at the others', so of two that race at least one
 * sees both. If there is no room for both, the later share steps back for a moment.
 */
OUT_OF_LINE bool share_claim(struct state_run *run, struct share *share, uint64_t bytes,
                             uint64_t limit)
{
    uint64_t deadline = 0;

    for (unsigned pauses = 1;; pauses++) {
        bool yield = false;

        share->claim = bytes;

        struct usage usage = add_up(run, share->card, share, &yield);
        uint64_t room = usage_room(usage, limit);
        if (usage.claimed <= room) {
            state_raise(&run->cards[share->card].peak, usage.held + bytes);
            return true;
        }
        deadline = deadline ? deadline : now() + PATIENCE;
        if (bytes > room || now() > deadline)
            break;
        if (yield)
            share->claim = 0;
        if (pauses % PAUSES_PER_ROLL_CALL == 0)
            card_roll_call(run, share->card);
        uncancelled_sleep(PAUSE_US);
    }
    share->claim = 0;
    return false;
}

RARE void card_roll_call(struct state_run *run, int card)
{
    for (uint32_t i = 0; i < share_count(run); i++) {
        const struct state_process *owner = share_owner(run, &run->shares[i]);

        if (owner && run->shares[i].card == card && owner->pid != getpid() && state_has_died(owner))
            state_end_process(run, &run->processes[owner - run->processes], PROCESS_DEAD);
    }
}
