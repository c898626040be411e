#include "harness/campaign/confirm.h"

#include "harness/campaign/fork_and_jobs.h"
#include "harness/campaign/recheck.h"
#include "harness/campaign/shrink.h"

enum {
    MOST_CONFIRMING_RUNS = 5
};

/* Adds the defect of a trial whose isolated run has shown its finding. */
static bool add_confirmed(struct confirmation *confirmation, const struct reproducer *reproducer,
                          struct error *error)
{
    struct defect defect = {.record = reproducer->trial->record,
                            .trial = reproducer->trial,
                            .repeats = 1,
                            .recurrences = 1};
    bool done = confirmation->multi_run->report->is_sweep ||
                shrink(confirmation->multi_run, &reproducer->worst->key, &defect, error);

    dedup_add(&confirmation->dedup, defect);
    dedup_cover(&confirmation->dedup, &reproducer->worst->key,
                dedup_find(&confirmation->dedup,
                           &record_find(defect.record, &reproducer->worst->key)->key));
    return done;
}

static bool was_cut_short(const struct trial *trial)
{
    return trial->record->cut_short;
}

/* Counts how often the finding recurs, after the first isolated run has not shown it. */
static bool measure_rate(struct confirmation *confirmation, const struct reproducer *reproducer,
                         struct defect *defect, struct error *error)
{
    for (defect->repeats = 1; defect->repeats < MOST_CONFIRMING_RUNS; defect->repeats++) {
        struct trial *again = NULL;

        if (!multi_run_repeat(confirmation->multi_run, reproducer->trial, true, &again, error))
            return false;
        defect->recurrences += record_find(again->record, &reproducer->worst->key) != NULL;
    }
    return true;
}

/* Sets `*is_artefact` if forked runs keep showing a finding that no fresh run has shown. */
static bool blame_forking(struct multi_run *multi_run, const struct reproducer *reproducer,
                          bool *is_artefact, struct error *error)
{
    *is_artefact = reproducer->trial->record->forked && multi_run->report->forks;
    for (int i = 0; i < 2 && *is_artefact && multi_run_fork_server(multi_run); i++) {
        struct trial *again = NULL;

        if (!multi_run_repeat(multi_run, reproducer->trial, false, &again, error))
            return false;
        *is_artefact = record_find(again->record, &reproducer->worst->key) != NULL;
    }
    return true;
}

/*
 * Sets `*is_artefact` if a finding that no run alone has shown comes back beside other runs, or if
 * those are known to disturb each other.
 */
static bool blame_jobs(struct multi_run *multi_run, const struct reproducer *reproducer,
                       bool *is_artefact, struct error *error)
{
    trial_list copies = {0};

    if (multi_run->options.jobs != JOBS_AUTO || !multi_run->has_overlapped)
        return true;
    while (multi_run->jobs.devices.count > 1 && copies.count < 2 * multi_run->jobs.devices.count) {
        struct trial *copy = NEW(struct trial);

        *copy = *reproducer->trial;
        copy->name = format("%s-beside-%zu", copy->name, copies.count + 1);
        copy->record = NULL;
        PUSH(copies, copy);
    }
    if (!multi_run_perform(multi_run, &copies, NULL, error))
        return false;
    *is_artefact = multi_run->jobs.devices.count == 1;
    FOR_EACH (copy, copies)
        *is_artefact |= record_find((*copy)->record, &reproducer->worst->key) != NULL;
    return true;
}

/*
 * Finds out why an isolated run did not show the finding. There are five explanations, which are
 * tried in turn: the run was stopped too early; the program varies by itself; forking made the
 * finding up; other runs disturbed it; or the defect is flaky. After the first, the third and
 * the last, the isolated run becomes a candidate, as it may have another finding.
 */
static bool explain_unconfirmed(struct confirmation *confirmation,
                                const struct reproducer *reproducer, struct trial *isolated,
                                struct error *error)
{
    struct multi_run *multi_run = confirmation->multi_run;
    struct defect defect = {reproducer->trial->record, reproducer->trial,
                            .certainty = CERTAINTY_FLAKY};
    bool is_explained = false;

    if (defect.record->cut_short) {
        PUSH(confirmation->dedup.candidates, isolated);
        multi_run->cuts_loops = false;
        return multi_run_redo(multi_run, was_cut_short, error);
    }
    if (!confirmation->has_looked_at_variation && recheck_may_explain(reproducer->trial)) {
        confirmation->has_looked_at_variation = true;
        if (!recheck_variation(multi_run, &is_explained, error))
            return false;
        if (is_explained)
            return true;
    }
    if (!measure_rate(confirmation, reproducer, &defect, error) ||
        (!defect.recurrences && !blame_forking(multi_run, reproducer, &is_explained, error)))
        return false;
    if (is_explained) {
        PUSH(confirmation->dedup.candidates, isolated);
        return fork_abandon(
            multi_run, format("a finding (%s) came only in forked runs", reproducer->worst->title),
            error);
    }
    if (!defect.recurrences && !blame_jobs(multi_run, reproducer, &is_explained, error))
        return false;
    if (is_explained)
        return jobs_abandon(
            multi_run,
            format("a finding (%s) came only beside other runs", reproducer->worst->title), error);
    dedup_add(&confirmation->dedup, defect);
    PUSH(confirmation->dedup.candidates, isolated);
    return true;
}

static bool confirm(struct confirmation *confirmation, const struct reproducer *reproducer,
                    struct error *error)
{
    struct trial *isolated = reproducer->trial;

    if (!isolated->is_isolated) {
        fprintf(stderr, "cufault: confirming a finding (%s) by a fresh run\n",
                reproducer->worst->title);
        if (!multi_run_repeat(confirmation->multi_run, reproducer->trial, true, &isolated, error))
            return false;
    }
    if (!record_find(isolated->record, &reproducer->worst->key))
        return explain_unconfirmed(confirmation, reproducer, isolated, error);
    *reproducer->trial = *isolated;
    return add_confirmed(confirmation, reproducer, error);
}

/* A run that was stopped early might have ended, so it counts as still to do. */
static void withdraw_cut_runs(const struct dedup *dedup)
{
    FOR_EACH (trial, dedup->report->trials) {
        const struct run_record *record = (*trial)->record;

        if (!record || !record->cut_short || record->outcome != OUTCOME_HANG)
            continue;
        FOR_EACH (finding, record->findings) {
            if (finding->kind != FINDING_OUTCOME || dedup_find(dedup, &finding->key))
                continue;
            add_once(&dedup->report->overview.inconclusive,
                     format("there was no time to see whether a retry loop or a wait ends%s",
                            finding->place ? format(": %s", finding->place) : ""));
            (*trial)->record = NULL;
        }
    }
}

struct confirmation confirm_begin(struct multi_run *multi_run)
{
    return (struct confirmation){multi_run, .dedup.report = multi_run->report};
}

static void add_candidates(struct dedup *dedup)
{
    FOR_EACH (trial, dedup->report->trials)
        PUSH(dedup->candidates, *trial);
}

bool confirm_findings(struct confirmation *confirmation, struct error *error)
{
    struct multi_run *multi_run = confirmation->multi_run;
    bool done = recheck_trials(multi_run, error);
    uint64_t redone = multi_run->redone;

    done = done && fork_check_again(multi_run, error);
    add_candidates(&confirmation->dedup);
    for (struct reproducer reproducer; done && dedup_next(&confirmation->dedup, &reproducer);)
        done = confirm(confirmation, &reproducer, error);
    confirmation->has_redone = multi_run->redone > redone;
    return done;
}

void confirm_finish(struct confirmation *confirmation, bool done)
{
    if (!done) {
        add_candidates(&confirmation->dedup);
        withdraw_cut_runs(&confirmation->dedup);
    }
    dedup_finish(&confirmation->dedup);
}
