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

static bool propose(struct search *search, const struct node *rules, struct error *error)
{
    const char *name =
        rules ? format("%s-%s", search->original->name, format_hash(node_to_yaml(rules))) : NULL;

    if (!name || table_get(&search->tried, name))
        return true;

    struct trial *trial = NEW(struct trial);
    *trial = (struct trial){.name = name, .rules = rules, .seed = search->original->seed};
    table_set(&search->tried, name, trial);
    PUSH(search->waiting, trial);
    return search->waiting.count < search->series->jobs.devices.count || run_waiting(search, error);
}

static bool goes_on(const struct search *search)
{
    return !search->has_shrunk && search->runs < MAX_RUNS;
}

/* Leaves out each of so many parts in turn. The last comes first: it renumbers nothing. */
static bool try_without_parts(struct search *search, size_t parts, struct error *error)
{
    struct hits hits = search->hits;
    size_t count = hits.list.count;
    unsigned guesses = subset_guesses(&hits, (count + parts - 1) / parts);

    search->has_shrunk = false;
    for (unsigned guess = 0; guess < guesses; guess++)
        for (size_t part = parts; part > 0 && goes_on(search); part--)
            if (!propose(
                    search,
                    subset_rules(&hits, count * (part - 1) / parts, count * part / parts, guess),
                    error))
                return false;
    return run_waiting(search, error);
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
        if (!try_without_parts(&search, parts, error))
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
