#include "harness/campaign/groups.h"

struct cause *groups_find(const struct groups *groups, const struct sign *sign)
{
    struct cause *cause = table_get(&groups->by_key, sign->place);
    return cause ? cause : table_get(&groups->by_key, sign->cause);
}

void groups_cover_key(struct groups *groups, const char *key, struct cause *cause)
{
    table_set(&groups->by_key, key, cause);
    add_once(&cause->keys, key);
}

void groups_cover(struct groups *groups, const struct sign *sign, struct cause *cause)
{
    groups_cover_key(groups, sign->place, cause);
    groups_cover_key(groups, sign->cause, cause);
}

static struct lead lead_of(const struct groups *groups, struct trial *trial)
{
    struct lead lead = {.trial = trial};

    for (size_t i = 0; trial->summary && i < trial->summary->findings.count; i++) {
        const struct sign *sign = &trial->summary->findings.items[i].sign;
        if (groups_find(groups, sign))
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

struct lead groups_best_lead(const struct groups *groups, const trial_list *trials,
                             struct lead best)
{
    FOR_EACH (trial, *trials) {
        struct lead lead = lead_of(groups, *trial);
        best = is_better(&lead, &best) ? lead : best;
    }
    return best;
}

void groups_add(struct groups *groups, struct cause draft)
{
    const struct summary *summary = draft.summary;
    struct cause *cause = NEW(struct cause);

    *cause = draft;
    for (size_t i = 0; i < summary->findings.count; i++)
        if (!groups_find(groups, &summary->findings.items[i].sign))
            PUSH(cause->findings, i);
    FOR_EACH (index, cause->findings)
        groups_cover(groups, &summary->findings.items[*index].sign, cause);
    if (cause->findings.count)
        PUSH(groups->report->causes, cause);
}

/* The failed call that led to the finding. Among random faults, only an outcome names one. */
static const char *place_of_fault(const struct groups *groups, const struct summary *summary,
                                  const struct summary_finding *finding)
{
    if (finding->fault_place || !groups->report->is_sweep)
        return finding->fault_place;
    return summary->fault_rows.count ? summary->fault_rows.items[0].place : NULL;
}

static void count_run(const struct groups *groups, const struct summary *summary, uint64_t number)
{
    struct table counted = {0};

    FOR_EACH (finding, summary->findings) {
        struct cause *cause = groups_find(groups, &finding->sign);
        const struct summary_finding *shown =
            &cause->summary->findings.items[cause->findings.items[0]];
        const char *key = format("%p", (void *)cause);
        const char *place = place_of_fault(groups, summary, finding);

        if (table_get(&counted, key))
            continue;
        table_set(&counted, key, cause);
        PUSH(cause->runs, number);
        if (place && !same(place, place_of_fault(groups, cause->summary, shown)))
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

void groups_finish(struct groups *groups)
{
    struct series_report *report = groups->report;
    uint64_t number = 0;

    for (struct lead lead;
         (lead = groups_best_lead(groups, &report->trials, (struct lead){0})).sign;)
        groups_add(groups, (struct cause){lead.trial->summary, lead.trial,
                                          .certainty = CERTAINTY_UNCONFIRMED});
    FOR_EACH (trial, report->trials)
        if ((*trial)->summary)
            count_run(groups, (*trial)->summary, number++);
    put_worst_first(report->causes.items, report->causes.count);
}
