#include "harness/verdict/likeness.h"

#include "harness/util/table.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/holders.h"

enum {
    IN_BASELINE,
    IN_SECOND_BASELINE,
    IN_RUN,
    RUNS
};

struct tally {
    const struct site *site;
    uint64_t chances[RUNS], left[RUNS];
};

struct tallies {
    struct table by_key;
    LIST(struct tally *) all;
};

static void add_site(struct tallies *tallies, const struct process *process,
                     const struct site *site, int column)
{
    const char *key = format("%d %s %s", process->rank, process->name, site_key(site));
    struct tally *tally = table_get(&tallies->by_key, key);

    if (!tally) {
        tally = NEW(struct tally);
        tally->site = site;
        table_set(&tallies->by_key, key, tally);
        PUSH(tallies->all, tally);
    }
    tally->chances[column] += site->chances;
    tally->left[column] += site_is_judged(site) ? site->account.left.count : 0;
}

static bool differs(const uint64_t values[RUNS])
{
    return values[IN_BASELINE] == values[IN_SECOND_BASELINE] &&
           values[IN_BASELINE] != values[IN_RUN];
}

static const char *difference_in_calls(const struct evidence *evidence)
{
    const struct run *again = evidence->second_baseline;
    const struct run *runs[RUNS] = {evidence->baseline, again ? again : evidence->baseline,
                                    evidence->run};
    struct tallies tallies = {0};

    for (int column = 0; column < RUNS; column++)
        FOR_EACH (process, runs[column]->processes)
            FOR_EACH (site, process->sites)
                if ((*site)->chances)
                    add_site(&tallies, process, *site, column);
    FOR_EACH (entry, tallies.all) {
        const struct tally *tally = *entry;
        const char *call = site_call_name(tally->site);

        if (differs(tally->chances))
            return format("it called %s %s at a site where the baseline did %s", call,
                          format_count(tally->chances[IN_RUN], "time"),
                          format_count(tally->chances[IN_BASELINE], "time"));
        if (differs(tally->left))
            return format("it left another number of objects from %s", call);
    }
    return NULL;
}

static const char *difference_in_products(const struct evidence *evidence)
{
    const struct run *baseline = evidence->baseline;
    const struct run *again = evidence->second_baseline ? evidence->second_baseline : baseline;
    struct verdict verdict = {.outcome = OUTCOME_RECOVERED};

    for (size_t i = 0; i < baseline->files.count; i++)
        if (differs((uint64_t[RUNS]){baseline->files.items[i].hash, again->files.items[i].hash,
                                     evidence->run->files.items[i].hash}))
            return format("it wrote another %s", evidence->plan->expect.same_files.items[i]);
    check_output(evidence, &verdict);
    return verdict.findings.count ? format("it had %s", verdict.findings.items[0].message) : NULL;
}

const char *likeness_difference(const struct evidence *evidence, bool by_calls)
{
    struct verdict verdict = {0};

    check_outcome(evidence, &verdict);
    if (verdict.outcome == OUTCOME_HANG)
        return format("it was %s", verdict.outcome_detail);
    if (verdict.outcome != OUTCOME_RECOVERED)
        return format("it ended with %s", verdict.outcome_detail);
    if (!check_observed(evidence->plan, evidence->run, &verdict.doubts))
        return verdict.doubts.items[0];

    const char *difference = difference_in_products(evidence);
    return difference || !by_calls ? difference : difference_in_calls(evidence);
}
