#include "harness/campaign/subsets.h"

#include <string.h>

#include "common/sizes.h"
#include "harness/plan/trigger.h"

enum {
    MAX_HITS = 1 << 16
};

bool hits_from(const struct named_faults *named, struct hits *hits)
{
    *hits = (struct hits){0};
    if (!named->rules ||
        !node_parse("faults", named->rules, strlen(named->rules), &hits->rules, &(struct error){0}))
        return false;
    FOR_EACH (stretch, named->stretches) {
        if (stretch->rule >= hits->rules->items.count ||
            stretch->span.last - stretch->span.first >= MAX_HITS - hits->list.count)
            return false;
        for (uint64_t occurrence = stretch->span.first; occurrence <= stretch->span.last;
             occurrence++)
            PUSH(hits->list, (struct hit){stretch->rule, occurrence});
    }
    return true;
}

struct omission omission_of(const struct hits *hits, size_t first, size_t end)
{
    return (struct omission){first, end, allocate(hits->rules->items.count * sizeof(int64_t))};
}

/* It comes after the others, whatever its number. */
static void add_occurrence(span_list *spans, int64_t wanted)
{
    uint64_t last = spans->count ? spans->items[spans->count - 1].last : 0;
    uint64_t occurrence = most(wanted > 0 ? (uint64_t)wanted : 0, last + 1);

    if (spans->count && occurrence == last + 1)
        spans->items[spans->count - 1].last++;
    else
        PUSH(*spans, (struct span){occurrence, occurrence});
}

static const struct node *write_rules(const struct hits *hits, const struct omission *omission,
                                      bool keeps_idle_rules)
{
    span_list *spans = allocate(hits->rules->items.count * sizeof *spans);
    struct node *rules = node_new(NODE_LIST);
    size_t span_count = 0;

    for (size_t i = 0; i < hits->list.count; i++) {
        const struct hit *hit = &hits->list.items[i];

        if (i < omission->first)
            add_occurrence(&spans[hit->rule], (int64_t)hit->occurrence);
        else if (i >= omission->end)
            add_occurrence(&spans[hit->rule],
                           (int64_t)hit->occurrence - omission->shifts[hit->rule]);
    }
    for (size_t i = 0; i < hits->rules->items.count; i++) {
        const struct node *named = hits->rules->items.items[i];

        if (!spans[i].count && keeps_idle_rules)
            add_occurrence(&spans[i], (int64_t)MAX_OCCURRENCE);
        if (!spans[i].count)
            continue;

        struct node *rule = node_with(named, "call", node_get(named, "call"));
        write_trigger(rule, &spans[i]);
        node_append(rules, rule);
        span_count += spans[i].count;
    }
    return rules->items.count <= MAX_RULES && span_count <= MAX_SPANS ? rules : NULL;
}

const struct node *subset_without(const struct hits *hits, const struct omission *omission)
{
    return write_rules(hits, omission, false);
}

const struct node *subset_of_first(const struct hits *hits, size_t count)
{
    return write_rules(hits, &(struct omission){count, hits->list.count, NULL}, true);
}
