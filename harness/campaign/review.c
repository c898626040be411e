#include "harness/campaign/review.h"

#include "harness/util/table.h"
#include "harness/verdict/likeness.h"

bool review_add_repeat(struct series *series, enum repeat_manner manner, bool *has_varied,
                       struct error *error)
{
    struct runner *runner = &series->runner;
    struct evidence evidence = runner_evidence(runner);
    struct manner forked = {.origin = manner == REPEAT_QUICKLY ? series_origin(series) : NULL};

    if (forked.origin
            ? !runner_repeat(runner, &forked, "forked-repeat", &evidence, error)
            : !runner_another_baseline(runner, manner == REPEAT_DISTURBED, &evidence.run, error))
        return false;
    /* A fresh run may fail on a file that the process to fork from still holds. */
    if (likeness_of_end(&evidence))
        return true;
    *has_varied |= likeness_difference(&evidence, true) != NULL;
    PUSH(runner->repeats, evidence.run);
    return true;
}

bool review_may_explain(const struct trial *trial)
{
    FOR_EACH (finding, trial->summary->findings)
        if (same(finding->sign.name, "leak"))
            return true;
    return trial->summary->wants_repeats;
}

static bool has_only_leaks(const struct series_report *report)
{
    bool has_leak = false;

    FOR_EACH (trial, report->trials) {
        for (size_t i = 0; (*trial)->summary && i < (*trial)->summary->findings.count; i++) {
            const char *name = (*trial)->summary->findings.items[i].sign.name;

            if (same(name, "wrong-output"))
                return false;
            has_leak |= same(name, "leak");
        }
    }
    return has_leak;
}

/* A line with the time in it may have been the same in the runs that came close together. */
bool review_variation(struct series *series, bool *has_varied, struct error *error)
{
    enum repeat_manner first = has_only_leaks(series->report) ? REPEAT_AFRESH : REPEAT_DISTURBED;

    for (size_t count = 0; runner_may_repeat(&series->runner, count); count++)
        if (!review_add_repeat(series, count ? REPEAT_QUICKLY : first, has_varied, error))
            return false;
    return !*has_varied || series_redo(series, review_may_explain, error);
}

static bool was_not_reached(const struct trial *trial)
{
    return !trial->target->was_reached;
}

static bool try_unreached_again(struct series *series, struct error *error)
{
    const trial_list *trials = &series->report->trials;

    FOR_EACH (trial, *trials)
        (*trial)->target->was_reached |= trial_has_fired(*trial);
    return series_redo(series, was_not_reached, error);
}

static bool has_peer(const struct trial *trial)
{
    return trial->peer;
}

/* The standard for each way of adapting is a run with the baseline's results, or else the first. */
static bool compare_adapted(struct series *series, struct error *error)
{
    const trial_list *trials = &series->report->trials;
    struct table standards = {0};

    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (trial, *trials) {
            const struct summary *summary = (*trial)->summary;

            if (summary && summary->way && !summary->findings.count &&
                (pass || !summary->results) && !table_get(&standards, summary->way))
                table_set(&standards, summary->way, *trial);
        }
    }
    FOR_EACH (trial, *trials) {
        const struct summary *summary = (*trial)->summary;
        const struct trial *standard = summary && summary->way && summary->results
                                           ? table_get(&standards, summary->way)
                                           : NULL;

        if (standard && !same(standard->summary->results, summary->results))
            (*trial)->peer = standard;
    }
    return series_redo(series, has_peer, error);
}

bool review_trials(struct series *series, struct error *error)
{
    bool wants_repeats = false;

    if (series->report->is_sweep &&
        !(try_unreached_again(series, error) && compare_adapted(series, error)))
        return false;
    FOR_EACH (trial, series->report->trials)
        wants_repeats |= (*trial)->summary && (*trial)->summary->wants_repeats;
    return !wants_repeats || review_variation(series, &(bool){false}, error);
}
