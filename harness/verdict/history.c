#include "harness/verdict/history.h"

#include "common/sizes.h"

static void add_level(level_list *levels, const struct level *level)
{
    const struct level *last =
        levels->count ? &levels->items[levels->count - 1] : &(struct level){0};

    if (level->in_use != last->in_use || level->cached != last->cached ||
        level->overhead != last->overhead)
        PUSH(*levels, *level);
}

level_list timeline_levels(const struct timeline *timeline)
{
    level_list levels = {0};

    for (size_t i = 0; i < min_u64(timeline->count, TIMELINE_SLOTS); i++) {
        const struct timeline_slot *slot = &timeline->slots[i];
        bool rises = slot->low.at <= slot->high.at;

        add_level(&levels, rises ? &slot->low : &slot->high);
        add_level(&levels, rises ? &slot->high : &slot->low);
    }
    add_level(&levels, &timeline->last);
    return levels;
}

static void add_entry(struct history *history, struct level change, uint64_t faults)
{
    PUSH(history->entries, (struct history_entry){change, faults, history->entries.count, false});
}

/* The change of a fall is negative and wraps around, which comes right again in the sum. */
void history_add(struct history *history, const struct timeline *timeline, uint64_t ended_at)
{
    level_list levels = timeline_levels(timeline);
    struct level before = {0};

    if (ended_at)
        PUSH(levels, (struct level){.at = ended_at});
    FOR_EACH (level, levels) {
        level->at = max_u64(level->at, before.at);
        add_entry(history,
                  (struct level){level->at, level->in_use - before.in_use,
                                 level->cached - before.cached, level->overhead - before.overhead},
                  0);
        before = *level;
    }
    if (ended_at)
        history->entries.items[history->entries.count - 1].is_end = true;
    for (size_t i = 0; i < min_u64(timeline->count, TIMELINE_SLOTS); i++)
        if (timeline->slots[i].faults)
            add_entry(history, (struct level){.at = timeline->slots[i].first_fault_at},
                      timeline->slots[i].faults);
}

static int compare_entries(const void *left, const void *right)
{
    const struct history_entry *a = left;
    const struct history_entry *b = right;

    if (a->change.at != b->change.at)
        return a->change.at < b->change.at ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

const struct timeline *history_sum(struct history *history)
{
    struct timeline *sum = NEW(struct timeline);

    SORT(history->entries, compare_entries);
    /* The end of the last process would hide what it left. */
    while (history->entries.count && history->entries.items[history->entries.count - 1].is_end)
        history->entries.count--;
    FOR_EACH (entry, history->entries) {
        const struct level *change = &entry->change;

        if (entry->faults)
            timeline_add_faults(sum, change->at, entry->faults);
        else
            timeline_add_level(sum, (struct level){change->at, sum->last.in_use + change->in_use,
                                                   sum->last.cached + change->cached,
                                                   sum->last.overhead + change->overhead});
    }
    return sum;
}
