#include "harness/campaign/shrink.h"

#include "common/sizes.h"
#include "harness/campaign/subsets.h"

enum {
    MAX_RUNS = 500
};

struct search {
    struct series *series;
    const struct trial *original;
    const struct sign *sign;
    struct hits hits; /* of the smallest run so far */
    struct shrunk *shrunk;
    struct table tried;
    trial_list waiting;
    size_t runs;
    bool has_shrunk; /* in this round */
};

/* The first that shows the finding wins, so that the result does not depend on the jobs. */
static bool run_waiting(struct search *search, struct error *error)
{
    struct hits hits;

    if (!series_run(search->series, &search->waiting, NULL, error))
        return false;
    FOR_EACH (trial, search->waiting) {
        const struct summary *summary = (*trial)->summary;

        if (search->has_shrunk) {
            table_set(&search->tried, (*trial)->name, NULL);
            continue;
        }
        search->runs++;
        if (summary_find(summary, search->sign) && hits_from(&summary->named, &hits) &&
            hits.list.count < search->hits.list.count) {
            search->hits = hits;
            search->shrunk->trial = *trial;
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
    return search->waiting.count < search->series->jobs.devices.count || run_waiting(search, error);
}

static bool goes_on(const struct search *search)
{
    return !search->has_shrunk && search->runs < MAX_RUNS;
}

/* Of the run with only the first faults. NULL if it has not got to its end. */
static const struct summary *counted_run(const struct search *search, const struct hits *hits,
                                         size_t count)
{
    const struct trial *trial =
        table_get(&search->tried, name_for(search, subset_of_first(hits, count)));

    return trial && trial->summary->outcome == OUTCOME_RECOVERED ? trial->summary : NULL;
}

/* The calls that some faults cause are those that a run with them makes more than one without. */
static void find_shifts(const struct search *search, const struct hits *hits,
                        struct omission *omission)
{
    const struct summary *without = counted_run(search, hits, omission->first);
    const struct summary *with = counted_run(search, hits, omission->end);

    for (size_t i = 0; with && without && i < with->rules.count; i++)
        omission->shifts[i] =
            (int64_t)(with->rules.items[i].matched - without->rules.items[i].matched);
    /* Failing that, each is taken to have been retried once. */
    for (size_t i = omission->first; !(with && without) && i < omission->end; i++)
        omission->shifts[hits->list.items[i].rule]++;
}

/* Leaves out each of so many parts in turn. The last comes first: it renumbers nothing. */
static bool try_without_parts(struct search *search, const struct hits *hits, size_t parts,
                              bool renumbers, struct error *error)
{
    size_t count = hits->list.count;

    for (size_t part = parts; part > 0 && goes_on(search); part--) {
        struct omission omission =
            omission_of(hits, count * (part - 1) / parts, count * part / parts);

        if (renumbers)
            find_shifts(search, hits, &omission);
        if (!propose(search, subset_without(hits, &omission), error))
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

bool shrink(struct series *series, const struct trial *trial, const struct sign *sign,
            struct shrunk *shrunk, struct error *error)
{
    struct search search = {.series = series, .original = trial, .sign = sign, .shrunk = shrunk};

    *shrunk = (struct shrunk){0};
    if (!hits_from(&trial->summary->named, &search.hits))
        return true;
    if (search.hits.list.count > 1)
        fprintf(stderr, "cufault: shrinking a run with %zu faults\n", search.hits.list.count);
    /* One part is all of them: a cap or a delay may be enough by itself. */
    for (size_t parts = 1; search.hits.list.count;) {
        if (!do_round(&search, parts, error))
            return false;
        if (search.runs >= MAX_RUNS)
            return true;
        if (!search.has_shrunk && parts == search.hits.list.count)
            break;
        parts = least(search.has_shrunk ? most(parts - 1, 2) : 2 * parts, search.hits.list.count);
    }
    shrunk->is_minimal = true;
    return true;
}
