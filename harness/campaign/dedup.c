#include "harness/campaign/dedup.h"

struct defect *dedup_find(const struct dedup *dedup, const struct finding_key *key)
{
    struct defect *defect = table_get(&dedup->by_key, key->site);
    return defect ? defect : table_get(&dedup->by_key, key->cause);
}

void dedup_cover_key(struct dedup *dedup, const char *key, struct defect *defect)
{
    table_set(&dedup->by_key, key, defect);
    add_once(&defect->keys, key);
}

void dedup_cover(struct dedup *dedup, const struct finding_key *key, struct defect *defect)
{
    dedup_cover_key(dedup, key->site, defect);
    dedup_cover_key(dedup, key->cause, defect);
}

static struct reproducer reproducer_of(const struct dedup *dedup, struct trial *trial)
{
    struct reproducer reproducer = {.trial = trial};

    for (size_t i = 0; trial->record && i < trial->record->findings.count; i++) {
        const struct recorded_finding *finding = &trial->record->findings.items[i];

        if (dedup_find(dedup, &finding->key))
            continue;
        reproducer.count++;
        reproducer.worst = !reproducer.worst || finding->severity > reproducer.worst->severity
                               ? finding
                               : reproducer.worst;
    }
    return reproducer;
}

/*
 * The worst finding wins, then the run with the fewest faults, then the one with the most findings.
 */
static bool is_better(const struct reproducer *reproducer, const struct reproducer *best)
{
    if (!reproducer->worst || !best->worst)
        return reproducer->worst;
    if (reproducer->worst->severity != best->worst->severity)
        return reproducer->worst->severity > best->worst->severity;

    /* How often a loop fails before it is stopped is a matter of chance. */
    const struct run_record *own = reproducer->trial->record;
    const struct run_record *other = best->trial->record;
    if (own->faults_fired != other->faults_fired && !(own->cut_short && other->cut_short))
        return own->faults_fired < other->faults_fired;
    return reproducer->count > best->count;
}

struct reproducer dedup_best_reproducer(const struct dedup *dedup, const trial_list *trials,
                                        struct reproducer best)
{
    FOR_EACH (trial, *trials) {
        struct reproducer reproducer = reproducer_of(dedup, *trial);
        best = is_better(&reproducer, &best) ? reproducer : best;
    }
    return best;
}

void dedup_add(struct dedup *dedup, struct defect draft)
{
    const struct run_record *record = draft.record;
    struct defect *defect = NEW(struct defect);

    *defect = draft;
    for (size_t i = 0; i < record->findings.count; i++)
        if (!dedup_find(dedup, &record->findings.items[i].key))
            PUSH(defect->findings, i);
    FOR_EACH (index, defect->findings)
        dedup_cover(dedup, &record->findings.items[*index].key, defect);
    if (defect->findings.count)
        PUSH(dedup->report->defects, defect);
}

/*
 * Returns the place of the failed call that led to the finding, or NULL. In a sweep that is the
 * first fault. Among the random faults of a stress, only an outcome names one.
 */
static const char *place_of_fault(const struct dedup *dedup, const struct run_record *record,
                                  const struct recorded_finding *finding)
{
    if (finding->fault_place || !dedup->report->is_sweep)
        return finding->fault_place;
    return record->first_fault_place;
}

static void count_run(const struct dedup *dedup, const struct run_record *record, uint64_t number)
{
    FOR_EACH (finding, record->findings) {
        struct defect *defect = dedup_find(dedup, &finding->key);
        const struct recorded_finding *shown =
            &defect->record->findings.items[defect->findings.items[0]];
        const char *place = place_of_fault(dedup, record, finding);

        if (defect->runs.count && defect->runs.items[defect->runs.count - 1] == number)
            continue;
        PUSH(defect->runs, number);
        if (place && !same(place, place_of_fault(dedup, defect->record, shown)))
            add_once(&defect->other_places, place);
    }
}

static int severity_of(const struct defect *defect)
{
    int worst = 0;

    FOR_EACH (index, defect->findings)
        if (defect->record->findings.items[*index].severity > worst)
            worst = defect->record->findings.items[*index].severity;
    return worst;
}

/*
 * Defects are found worst first, but a confirming run may bring a worse one. This sort is stable,
 * so equals keep their order.
 */
static void put_worst_first(struct defect **defects, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j && severity_of(defects[j]) > severity_of(defects[j - 1]); j--) {
            struct defect *worse = defects[j];
            defects[j] = defects[j - 1];
            defects[j - 1] = worse;
        }
    }
}

void dedup_finish(struct dedup *dedup)
{
    struct multi_run_report *report = dedup->report;
    uint64_t number = 0;

    for (struct reproducer reproducer;
         (reproducer = dedup_best_reproducer(dedup, &report->trials, (struct reproducer){0}))
             .worst;)
        dedup_add(dedup, (struct defect){reproducer.trial->record, reproducer.trial,
                                         .certainty = CERTAINTY_UNCONFIRMED});
    FOR_EACH (trial, report->trials)
        if ((*trial)->record)
            count_run(dedup, (*trial)->record, number++);
    put_worst_first(report->defects.items, report->defects.count);
}
