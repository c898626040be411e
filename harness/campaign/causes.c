#include "harness/campaign/causes.h"

#include "harness/campaign/shortcuts.h"
#include "harness/campaign/shrink.h"
#include "harness/util/table.h"

struct inquiry {
    struct series *series;
    struct table causes; /* by each key of the findings that they cover */
    trial_list repeats;  /* that did not confirm their finding, but may have another */
};

/* A run with findings that no cause covers yet. */
struct lead {
    struct trial *trial;
    const struct sign *sign; /* the worst of them */
    size_t count;
};

static struct cause *cause_of(const struct inquiry *inquiry, const struct sign *sign)
{
    struct cause *cause = table_get(&inquiry->causes, sign->place);
    return cause ? cause : table_get(&inquiry->causes, sign->cause);
}

static void cover(struct inquiry *inquiry, const struct sign *sign, struct cause *cause)
{
    table_set(&inquiry->causes, sign->place, cause);
    table_set(&inquiry->causes, sign->cause, cause);
}

static struct lead lead_of(const struct inquiry *inquiry, struct trial *trial)
{
    struct lead lead = {.trial = trial};

    for (size_t i = 0; trial->summary && i < trial->summary->findings.count; i++) {
        const struct sign *sign = &trial->summary->findings.items[i].sign;
        if (cause_of(inquiry, sign))
            continue;
        lead.count++;
        lead.sign = !lead.sign || sign->severity > lead.sign->severity ? sign : lead.sign;
    }
    return lead;
}

/* The worst finding first, by the simplest run that shows the most. */
static bool is_better(const struct lead *lead, const struct lead *best)
{
    if (!lead->sign || !best->sign)
        return lead->sign;
    if (lead->sign->severity != best->sign->severity)
        return lead->sign->severity > best->sign->severity;

    /* How often a loop fails before it is stopped is a matter of chance. */
    const struct summary *own = lead->trial->summary;
    const struct summary *other = best->trial->summary;
    if (own->faults_fired != other->faults_fired && !(own->cut_short && other->cut_short))
        return own->faults_fired < other->faults_fired;
    return lead->count > best->count;
}

static struct lead best_lead(const struct inquiry *inquiry, const trial_list *trials,
                             struct lead best)
{
    FOR_EACH (trial, *trials) {
        struct lead lead = lead_of(inquiry, *trial);
        best = is_better(&lead, &best) ? lead : best;
    }
    return best;
}

static struct lead next_lead(const struct inquiry *inquiry)
{
    struct lead best = best_lead(inquiry, &inquiry->series->report->trials, (struct lead){0});

    return best_lead(inquiry, &inquiry->repeats, best);
}

/* For the findings of its run that are new, if there are any. */
static void add_cause(struct inquiry *inquiry, struct cause draft)
{
    const struct summary *summary = draft.summary;
    struct cause *cause = NEW(struct cause);

    *cause = draft;
    for (size_t i = 0; i < summary->findings.count; i++)
        if (!cause_of(inquiry, &summary->findings.items[i].sign))
            PUSH(cause->findings, i);
    FOR_EACH (index, cause->findings)
        cover(inquiry, &summary->findings.items[*index].sign, cause);
    if (cause->findings.count)
        PUSH(inquiry->series->report->causes, cause);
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
    struct cause cause = {.summary = lead->trial->summary};
    bool done = inquiry->series->report->is_sweep || shrink_cause(inquiry, lead, &cause, error);

    add_cause(inquiry, cause);
    cover(inquiry, lead->sign, cause_of(inquiry, summary_find(cause.summary, lead->sign)));
    return done;
}

static bool was_cut_short(const struct summary *summary)
{
    return summary->cut_short;
}

/* A careful run did not show the finding. Either a shortcut made it up, or it comes and goes. */
static bool explain_absence(struct inquiry *inquiry, const struct lead *lead, struct trial *careful,
                            struct error *error)
{
    struct series *series = inquiry->series;
    const struct summary *first = lead->trial->summary;
    struct trial *again = NULL;

    if (first->cut_short) {
        *lead->trial = *careful;
        series->cuts_loops = false;
        return series_redo(series, was_cut_short, error);
    }
    if (first->forked && series_origin(series) &&
        !series_repeat(series, lead->trial, false, &again, error))
        return false;
    if (again ? summary_find(again->summary, lead->sign) != NULL
              : first->forked && series->report->forks) {
        *lead->trial = *careful;
        return shortcuts_abandon_origin(
            series, format("a finding (%s) came only in forked runs", lead->sign->name), error);
    }
    add_cause(inquiry, (struct cause){.summary = first, .certainty = CERTAINTY_FLAKY});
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

/* The failed call that led to the finding. Among random faults, only an outcome names one. */
static const char *place_of_fault(const struct inquiry *inquiry, const struct summary *summary,
                                  const struct summary_finding *finding)
{
    const row_list *rows = same(finding->sign.name, outcome_names[summary->outcome])
                               ? &finding->rows
                               : &summary->fault_rows;

    return rows->count && (rows == &finding->rows || inquiry->series->report->is_sweep)
               ? rows->items[0].place
               : NULL;
}

static void count_run(const struct inquiry *inquiry, const struct summary *summary)
{
    struct table counted = {0};

    FOR_EACH (finding, summary->findings) {
        struct cause *cause = cause_of(inquiry, &finding->sign);
        const struct summary_finding *shown =
            &cause->summary->findings.items[cause->findings.items[0]];
        const char *key = format("%p", (void *)cause);
        const char *place = place_of_fault(inquiry, summary, finding);

        if (table_get(&counted, key))
            continue;
        table_set(&counted, key, cause);
        cause->runs++;
        if (place && !same(place, place_of_fault(inquiry, cause->summary, shown)))
            add_once(&cause->other_places, place);
    }
}

static int severity_of(const struct cause *cause)
{
    int worst = 0;

    FOR_EACH (index, cause->findings)
        if (cause->summary->findings.items[*index].sign.severity > worst)
            worst = cause->summary->findings.items[*index].sign.severity;
    return worst;
}

/* Leads come worst first, but a repeated run may bring a worse one. Equals keep their order. */
static void put_worst_first(struct cause **causes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j && severity_of(causes[j]) > severity_of(causes[j - 1]); j--) {
            struct cause *worse = causes[j];
            causes[j] = causes[j - 1];
            causes[j - 1] = worse;
        }
    }
}

bool causes_find(struct series *series, bool done, struct error *error)
{
    struct inquiry inquiry = {.series = series};
    struct series_report *report = series->report;

    if (report->bad_baseline)
        return done;
    done = done && shortcuts_review(series, error);
    for (struct lead lead; (lead = next_lead(&inquiry)).sign;) {
        if (done)
            done = follow(&inquiry, &lead, error);
        else
            add_cause(&inquiry, (struct cause){.summary = lead.trial->summary,
                                               .certainty = CERTAINTY_UNCONFIRMED});
    }
    FOR_EACH (trial, report->trials)
        if ((*trial)->summary)
            count_run(&inquiry, (*trial)->summary);
    FOR_EACH (cause, report->causes)
        (*cause)->runs += !(*cause)->runs;
    put_worst_first(report->causes.items, report->causes.count);
    return done;
}
