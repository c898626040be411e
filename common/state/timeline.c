#include "common/state/timeline.h"

#include <stdbool.h>

#include "common/rare.h"

uint64_t level_total(const struct level *level)
{
    return level->in_use + level->cached + level->overhead;
}

/* Tensors that come and go inside a pool leave the total as it is. */
static inline bool is_lower(const struct level *level, const struct level *other)
{
    return level_total(level) != level_total(other) ? level_total(level) < level_total(other)
                                                    : level->in_use < other->in_use;
}

/* Adds what came later. */
static inline void absorb(struct timeline_slot *slot, const struct level *low,
                          const struct level *high, uint64_t faults, uint64_t first_fault_at)
{
    if (is_lower(low, &slot->low))
        slot->low = *low;
    if (is_lower(&slot->high, high))
        slot->high = *high;
    if (!slot->faults)
        slot->first_fault_at = first_fault_at;
    slot->faults += faults;
}

RARE static void halve(struct timeline *timeline)
{
    for (uint32_t i = 0; i < TIMELINE_SLOTS; i += 2) {
        const struct timeline_slot *later = &timeline->slots[i + 1];

        absorb(&timeline->slots[i], &later->low, &later->high, later->faults,
               later->first_fault_at);
        timeline->slots[i / 2] = timeline->slots[i];
    }
    timeline->count = TIMELINE_SLOTS / 2;
    timeline->merges++;
}

static void add(struct timeline *timeline, uint64_t faults)
{
    const struct level *last = &timeline->last;

    if (timeline->room) {
        timeline->room--;
        absorb(&timeline->slots[(timeline->count - 1) % TIMELINE_SLOTS], last, last, faults,
               last->at);
        return;
    }
    if (timeline->count >= TIMELINE_SLOTS)
        halve(timeline);
    timeline->slots[timeline->count++] = (struct timeline_slot){*last, *last, faults, last->at};
    timeline->room = (UINT64_C(1) << timeline->merges % 64) - 1;
}

void timeline_add_level(struct timeline *timeline, struct level level)
{
    const struct level *last = &timeline->last;

    if (level.in_use == last->in_use && level.cached == last->cached &&
        level.overhead == last->overhead)
        return;
    timeline->last = level;
    add(timeline, 0);
}

void timeline_add_faults(struct timeline *timeline, uint64_t at, uint64_t count)
{
    timeline->last.at = at;
    add(timeline, count);
}
