#include "harness/campaign/causes.h"

#include "harness/campaign/groups.h"
#include "harness/campaign/review.h"
#include "harness/campaign/shortcuts.h"
#include "harness/campaign/shrink.h"

enum {
    REPEATS_OF_A_DOUBT = 5
};

struct inquiry {
    struct series *series;
    struct groups groups;
    trial_list repeats; /* that did not confirm their finding, but may have another */
    bool has_looked_at_variation;
};

static struct lead next_lead(const struct inquiry *inquiry)
{
    struct lead best =
        groups_best_lead(&inquiry->groups, &inquiry->series->report->trials, (struct lead){0});

    return groups_best_lead(&inquiry->groups, &inquiry->repeats, best);
}

static bool shrink_cause(struct inquiry *inquiry, const struct lead *lead, struct cause *cause,
                         struct error *error)
{
    struct shrunk shrunk;
    struct trial *again = NULL;

    cause->may_shrink_further = true;
    if (!shrink(inquiry->series, lead->trial, lead->sign, &shrunk, error) ||
        (shrunk.trial && !series_repeat(inquiry->series, shrunk.trial, true, &again, error)))
        return false;
    if (again && !summary_find(again->summary, lead->sign))
        return true;
    if (again) {
        cause->shrunk_from = cause->summary->faults_fired;
        cause->summary = again->summary;
    }
    cause->may_shrink_further = !shrunk.is_minimal;
    return true;
}

/* The lead's trial has had a careful run, which showed its finding. */
static bool take_up(struct inquiry *inquiry, const struct lead *lead, struct error *error)
{
    struct cause cause = {
        .summary = lead->trial->summary, .trial = lead->trial, .repeats = 1, .recurrences = 1};
    bool done = inquiry->series->report->is_sweep || shrink_cause(inquiry, lead, &cause, error);

    groups_add(&inquiry->groups, cause);
    groups_cover(&inquiry->groups, lead->sign,
                 groups_find(&inquiry->groups, summary_find(cause.summary, lead->sign)));
    return done;
}

static bool was_cut_short(const struct trial *trial)
{
    return trial->summary->cut_short;
}

/* The first careful run has been made, and did not show the finding. */
static bool measure_rate(struct inquiry *inquiry, const struct lead *lead, struct cause *cause,
                         struct error *error)
{
    for (cause->repeats = 1; cause->repeats < REPEATS_OF_A_DOUBT; cause->repeats++) {
        struct trial *again = NULL;

        if (!series_repeat(inquiry->series, lead->trial, true, &again, error))
            return false;
        cause->recurrences += summary_find(again->summary, lead->sign) != NULL;
    }
    return true;
}

/* Sets `*is_artefact` if forked runs keep showing a finding that no fresh run has shown. */
static bool blame_forking(struct series *series, const struct lead *lead, bool *is_artefact,
                          struct error *error)
{
    *is_artefact = lead->trial->summary->forked && series->report->forks;
    for (int i = 0; i < 2 && *is_artefact && series_origin(series); i++) {
        struct trial *again = NULL;

        if (!series_repeat(series, lead->trial, false, &again, error))
            return false;
        *is_artefact = summary_find(again->summary, lead->sign) != NULL;
    }
    return true;
}

/*
 * A careful run did not show the finding. A shortcut may have made it up, the program may vary by
 * itself, or the defect comes and goes.
 */
static bool explain_absence(struct inquiry *inquiry, const struct lead *lead, struct trial *careful,
                            struct error *error)
{
    struct series *series = inquiry->series;
    struct cause cause = {lead->trial->summary, lead->trial, .certainty = CERTAINTY_FLAKY};
    bool is_explained = false;

    if (cause.summary->cut_short) {
        *lead->trial = *careful;
        series->cuts_loops = false;
        return series_redo(series, was_cut_short, error);
    }
    if (!inquiry->has_looked_at_variation && review_may_explain(lead->trial)) {
        inquiry->has_looked_at_variation = true;
        if (!review_variation(series, &is_explained, error))
            return false;
        if (is_explained)
            return true;
    }
    if (!measure_rate(inquiry, lead, &cause, error) ||
        (!cause.recurrences && !blame_forking(series, lead, &is_explained, error)))
        return false;
    if (is_explained) {
        *lead->trial = *careful;
        return shortcuts_abandon_origin(
            series, format("a finding (%s) came only in forked runs", lead->sign->name), error);
    }
    groups_add(&inquiry->groups, cause);
    PUSH(inquiry->repeats, careful);
    return true;
}

static bool follow(struct inquiry *inquiry, const struct lead *lead, struct error *error)
{
    struct trial *careful = lead->trial;

    if (!careful->was_careful) {
        fprintf(stderr, "cufault: confirming a finding (%s) by a fresh run\n", lead->sign->name);
        if (!series_repeat(inquiry->series, lead->trial, true, &careful, error))
            return false;
    }
    if (!summary_find(careful->summary, lead->sign))
        return explain_absence(inquiry, lead, careful, error);
    *lead->trial = *careful;
    return take_up(inquiry, lead, error);
}

static const struct summary_finding *unconfirmed_hang(const struct groups *groups,
                                                      const struct summary *summary)
{
    FOR_EACH (finding, summary->findings)
        if (same(finding->sign.name, outcome_names[OUTCOME_HANG]) &&
            !groups_find(groups, &finding->sign))
            return finding;
    return NULL;
}

/* A loop that was stopped early might have ended, so its run counts as still to do. */
static void withdraw_cut_runs(struct inquiry *inquiry)
{
    struct series_report *report = inquiry->series->report;

    FOR_EACH (trial, report->trials) {
        const struct summary *summary = (*trial)->summary;
        const struct summary_finding *hang =
            summary && summary->cut_short ? unconfirmed_hang(&inquiry->groups, summary) : NULL;

        if (!hang)
            continue;
        const char *place = hang->rows.count ? hang->rows.items[0].place : NULL;
        add_once(&report->overview.doubts,
                 format("there was no time to see whether a retry loop ends%s%s", place ? ": " : "",
                        place ? place : ""));
        (*trial)->summary = NULL;
    }
}

bool causes_find(struct series *series, bool done, struct error *error)
{
    struct inquiry inquiry = {series, .groups.report = series->report};

    if (series->report->bad_baseline)
        return done;
    done = done && review_trials(series, error) && shortcuts_review(series, error);
    for (struct lead lead; done && (lead = next_lead(&inquiry)).sign;)
        done = follow(&inquiry, &lead, error);
    if (!done)
        withdraw_cut_runs(&inquiry);
    for (struct lead lead; (lead = next_lead(&inquiry)).sign;)
        groups_add(&inquiry.groups, (struct cause){lead.trial->summary, lead.trial,
                                                   .certainty = CERTAINTY_UNCONFIRMED});
    groups_finish(&inquiry.groups);
    return done;
}
