#include "harness/campaign/subsets.h"

#include <string.h>

#include "common/sizes.h"
#include "harness/plan/trigger.h"

enum {
    MAX_HITS = 1 << 16,
    MIXED_RULES = 4, /* up to so many, each may also be guessed for by itself */
};

enum guess {
    GUESS_NO_RETRY,
    GUESS_CALL_RETRIED,  /* one call more at the failed site */
    GUESS_BLOCK_RETRIED, /* one more at every site */
    GUESS_RESTARTED,     /* all that was done since the last failure was done again */
    GUESS_MIXED,         /* and above: a bit for each rule whose site had one call more */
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

unsigned subset_guesses(const struct hits *hits, size_t dropped)
{
    size_t rules = hits->rules->items.count;

    return GUESS_MIXED + (dropped == 1 && rules <= MIXED_RULES ? 1U << rules : 0);
}

/* What the dropped faults come to. */
struct gap_in_hits {
    uint64_t count;
    uint64_t *at_rule;
    uint64_t progress; /* the calls that led up to them */
};

static struct gap_in_hits measure(const struct hits *hits, size_t first, size_t end)
{
    size_t size = hits->rules->items.count * sizeof(uint64_t);
    struct gap_in_hits gap = {end - first, allocate(size), 0};
    uint64_t *latest = allocate(size);

    for (size_t i = 0; i < end; i++) {
        const struct hit *hit = &hits->list.items[i];

        if (i >= first) {
            gap.at_rule[hit->rule]++;
            gap.progress += hit->occurrence - latest[hit->rule];
        }
        latest[hit->rule] = hit->occurrence;
    }
    return gap;
}

static uint64_t shift_of(const struct gap_in_hits *gap, size_t rule, unsigned guess)
{
    switch (guess) {
    case GUESS_NO_RETRY:
        return 0;
    case GUESS_CALL_RETRIED:
        return gap->at_rule[rule];
    case GUESS_BLOCK_RETRIED:
        return gap->count;
    case GUESS_RESTARTED:
        return gap->progress;
    default:
        return (guess - GUESS_MIXED) >> rule & 1;
    }
}

/* It comes after the others, whatever its number. */
static void add_occurrence(span_list *spans, uint64_t occurrence)
{
    uint64_t last = spans->count ? spans->items[spans->count - 1].last : 0;

    occurrence = most(occurrence, last + 1);
    if (spans->count && occurrence == last + 1)
        spans->items[spans->count - 1].last++;
    else
        PUSH(*spans, (struct span){occurrence, occurrence});
}

const struct node *subset_rules(const struct hits *hits, size_t first, size_t end, unsigned guess)
{
    struct gap_in_hits gap = measure(hits, first, end);
    span_list *spans = allocate(hits->rules->items.count * sizeof *spans);
    struct node *rules = node_new(NODE_LIST);
    size_t span_count = 0;

    for (size_t i = 0; i < hits->list.count; i++) {
        const struct hit *hit = &hits->list.items[i];

        if (i < first || i >= end)
            add_occurrence(
                &spans[hit->rule],
                beyond(hit->occurrence, i < first ? 0 : shift_of(&gap, hit->rule, guess)));
    }
    for (size_t i = 0; i < hits->rules->items.count; i++) {
        const struct node *named = hits->rules->items.items[i];
        if (!spans[i].count)
            continue;

        struct node *rule = node_with(named, "call", node_get(named, "call"));
        write_trigger(rule, &spans[i]);
        node_append(rules, rule);
        span_count += spans[i].count;
    }
    return rules->items.count <= MAX_RULES && span_count <= MAX_SPANS ? rules : NULL;
}
