/*
 * The search splits a run's faults into parts, and leaves out each part in turn. If the finding
 * stays, it goes on from that smaller run. If it never does, it halves the parts.
 *
 * A fault is known by its call's number at its site. When one is left out, the program's retry of
 * that call goes too, and so the later calls at the site get lower numbers. Each part is therefore
 * tried twice: once with the old numbers, and once with numbers that are shifted by what a run
 * with the part makes more than a run without it.
 */
#include "harness/campaign/shrink.h"

#include "common/sizes.h"
#include "harness/plan/rule.h"

enum {
    MAX_HITS = 1 << 16,
    MAX_RUNS = 500,
};

/* One failed call: the rule that names its site, and its number there. */
struct hit {
    size_t rule;
    uint64_t occurrence;
};

struct hits {
    const struct node *rules; /* A list of rules with no triggers. */
    LIST(struct hit) list;    /* The earliest comes first. */
};

/* The hits from `first` up to `end` are left out. */
struct omission {
    size_t first, end;
    int64_t *shifts; /* For each rule, the number of calls that those hits caused at its site. */
};

/* Returns false if the faults cannot be named, or are too many. */
static bool hits_from(const struct run_record *record, struct hits *hits)
{
    json_object *run = keep_object(parse_object(record->json));
    json_object *named = get_object(get_object(run, "details"), "named_faults");
    const char *rules = get_text(named, "rules", NULL);
    member_list spans = get_items(named, "spans");

    *hits = (struct hits){0};
    if (!rules || !node_parse("faults", rules, strlen(rules), &hits->rules, &(struct error){0}))
        return false;
    FOR_EACH (span, spans) {
        struct hit hit = {get_number(*span, "rule"), get_number(*span, "first")};
        uint64_t last = get_number(*span, "last");

        if (last - hit.occurrence >= MAX_HITS - hits->list.count)
            return false;
        for (; hit.occurrence <= last; hit.occurrence++)
            PUSH(hits->list, hit);
    }
    return true;
}

/* The new occurrence comes after the others, even if its shifted number is lower. */
static void add_occurrence(span_list *spans, int64_t wanted)
{
    uint64_t last = spans->count ? spans->items[spans->count - 1].last : 0;
    uint64_t occurrence = max_u64(wanted > 0 ? (uint64_t)wanted : 0, last + 1);

    if (spans->count && occurrence == last + 1)
        spans->items[spans->count - 1].last++;
    else
        PUSH(*spans, (struct span){occurrence, occurrence});
}

/* Returns a plan's `faults`, or NULL if a plan cannot hold so many. */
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

        struct node *rule = node_copy(named);
        write_trigger(rule, &spans[i]);
        node_append(rules, rule);
        span_count += spans[i].count;
    }
    return rules->items.count <= MAX_RULES && span_count <= MAX_SPANS ? rules : NULL;
}

/* Returns the rules for the first `count` hits. Every rule stays, to count its site's calls. */
static const struct node *subset_of_first(const struct hits *hits, size_t count)
{
    return write_rules(hits, &(struct omission){count, hits->list.count, NULL}, true);
}

struct search {
    struct multi_run *multi_run;
    const struct trial *original;
    const struct finding_key *key;
    const struct trial *smallest; /* It is NULL until a fault has been left out. */
    struct hits hits;             /* The faults of the smallest run so far. */
    struct table tried;
    trial_list waiting;
    size_t runs;
    bool has_shrunk; /* A smaller run was found in this round. */
};

/* The first run that shows the finding wins, so that the result does not depend on the jobs. */
static bool run_waiting(struct search *search, struct error *error)
{
    struct hits hits;

    if (!multi_run_perform(search->multi_run, &search->waiting, NULL, error))
        return false;
    FOR_EACH (trial, search->waiting) {
        const struct run_record *record = (*trial)->record;

        if (search->has_shrunk) {
            table_set(&search->tried, (*trial)->name, NULL);
            continue;
        }
        search->runs++;
        if (record_find(record, search->key) && hits_from(record, &hits) &&
            hits.list.count < search->hits.list.count) {
            search->hits = hits;
            search->smallest = *trial;
            search->has_shrunk = true;
        }
    }
    search->waiting.count = 0;
    return true;
}

static const char *name_for(const struct search *search, const struct node *rules)
{
    return rules ? format("%s-%s", search->original->name, format_hash(node_to_yaml(rules))) : "";
}

static bool propose(struct search *search, const struct node *rules, struct error *error)
{
    const char *name = name_for(search, rules);

    if (!rules || table_get(&search->tried, name))
        return true;

    struct trial *trial = NEW(struct trial);
    *trial = (struct trial){.name = name,
                            .number = search->original->number,
                            .rules = rules,
                            .seed = search->original->seed};
    table_set(&search->tried, name, trial);
    PUSH(search->waiting, trial);
    return search->waiting.count < search->multi_run->jobs.devices.count ||
           run_waiting(search, error);
}

static bool goes_on(const struct search *search)
{
    return !search->has_shrunk && search->runs < MAX_RUNS;
}

/* Returns the record of the run with only the first faults, or NULL if that did not recover. */
static const struct run_record *counted_run(const struct search *search, const struct hits *hits,
                                            size_t count)
{
    const struct trial *trial =
        table_get(&search->tried, name_for(search, subset_of_first(hits, count)));

    return trial && trial->record->outcome == OUTCOME_RECOVERED ? trial->record : NULL;
}

/* Measures the calls that the omitted faults cause, by comparing runs with and without them. */
static void find_shifts(const struct search *search, const struct hits *hits,
                        struct omission *omission)
{
    const struct run_record *without = counted_run(search, hits, omission->first);
    const struct run_record *with = counted_run(search, hits, omission->end);

    for (size_t i = 0; with && without && i < with->rules.count; i++)
        omission->shifts[i] =
            (int64_t)(with->rules.items[i].matched - without->rules.items[i].matched);
    /* If either run is lacking, each fault is taken to have been retried once. */
    for (size_t i = omission->first; !(with && without) && i < omission->end; i++)
        omission->shifts[hits->list.items[i].rule]++;
}

/* Leaves out each of so many parts in turn. The last is tried first, as it renumbers nothing. */
static bool try_without_parts(struct search *search, const struct hits *hits, size_t parts,
                              bool renumbers, struct error *error)
{
    size_t count = hits->list.count;

    for (size_t part = parts; part > 0 && goes_on(search); part--) {
        struct omission omission = {count * (part - 1) / parts, count * part / parts,
                                    allocate(hits->rules->items.count * sizeof(int64_t))};

        if (renumbers)
            find_shifts(search, hits, &omission);
        if (!propose(search, write_rules(hits, &omission, false), error))
            return false;
    }
    return run_waiting(search, error);
}

static bool do_round(struct search *search, size_t parts, struct error *error)
{
    struct hits hits = search->hits;

    search->has_shrunk = false;
    if (!try_without_parts(search, &hits, parts, false, error))
        return false;
    for (size_t part = 0; parts > 1 && part <= parts && goes_on(search); part++)
        if (!propose(search, subset_of_first(&hits, hits.list.count * part / parts), error))
            return false;
    return run_waiting(search, error) && try_without_parts(search, &hits, parts, true, error);
}

static bool do_rounds(struct search *search, struct error *error)
{
    /* The first round leaves out all faults, because a cap or a delay may be enough by itself. */
    for (size_t parts = 1; search->hits.list.count;) {
        if (!do_round(search, parts, error))
            return false;
        if (search->runs >= MAX_RUNS || (!search->has_shrunk && parts == search->hits.list.count))
            break;
        parts = min_u64(search->has_shrunk ? max_u64(parts - 1, 2) : 2 * parts,
                        search->hits.list.count);
    }
    return true;
}

bool shrink(struct multi_run *multi_run, const struct finding_key *key, struct defect *defect,
            struct error *error)
{
    struct search search = {.multi_run = multi_run, .original = defect->trial, .key = key};
    struct trial *again = NULL;

    defect->may_shrink_further = true;
    if (!hits_from(defect->record, &search.hits))
        return true;
    if (search.hits.list.count > 1)
        fprintf(stderr, "cufault: shrinking a run with %zu faults\n", search.hits.list.count);
    if (!do_rounds(&search, error) ||
        (search.smallest && !multi_run_repeat(multi_run, search.smallest, true, &again, error)))
        return false;
    if (again && !record_find(again->record, key))
        return true;
    if (again) {
        defect->shrunk_from = defect->record->faults_fired;
        defect->record = again->record;
    }
    defect->may_shrink_further = search.runs >= MAX_RUNS;
    return true;
}
