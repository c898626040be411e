#include "common/state/timeline.h"

uint64_t level_total(const struct level *level)
{
    return level->in_use + level->cached + level->overhead;
}

static void absorb(struct timeline_slot *slot, const struct timeline_slot *later)
{
    if (level_total(&later->low) < level_total(&slot->low))
        slot->low = later->low;
    if (level_total(&later->high) > level_total(&slot->high))
        slot->high = later->high;
    if (!slot->faults)
        slot->first_fault_at = later->first_fault_at;
    slot->faults += later->faults;
}

static void halve(struct timeline *timeline)
{
    for (uint32_t i = 0; i < TIMELINE_SLOTS; i += 2) {
        absorb(&timeline->slots[i], &timeline->slots[i + 1]);
        timeline->slots[i / 2] = timeline->slots[i];
    }
    timeline->count = TIMELINE_SLOTS / 2;
    timeline->merges++;
}

static void add(struct timeline *timeline, uint64_t faults)
{
    struct timeline_slot entry = {timeline->last, timeline->last, faults, timeline->last.at};

    if (timeline->room) {
        timeline->room--;
        absorb(&timeline->slots[(timeline->count - 1) % TIMELINE_SLOTS], &entry);
        return;
    }
    if (timeline->count >= TIMELINE_SLOTS)
        halve(timeline);
    timeline->slots[timeline->count++] = entry;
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
