/* What the trials of a sweep or a stress come to, whether one campaign ran them or several shards.
 */
#include "harness/report/series.h"

struct series_counts series_count(const struct series_report *report)
{
    struct series_counts counts = {0};

    FOR_EACH (trial, report->trials) {
        const struct summary *summary = (*trial)->summary;
        if (!summary)
            continue;
        counts.runs++;
        counts.forked += summary->forked;
        counts.unfaulted += !summary->faults_fired;
        counts.outcomes[summary->outcome]++;
    }
    FOR_EACH (target, report->targets) {
        counts.sites_tried += (*target)->was_tried;
        counts.sites_not_reached += (*target)->was_tried && !(*target)->was_reached;
    }
    return counts;
}

bool trial_has_fired(const struct trial *trial)
{
    const struct summary *summary = trial->summary;

    return summary && summary->rules.count && summary->rules.items[0].fired;
}

/* A site is untested if even its first call did not come again. A later one may depend on timing.
 */
static void judge_reach(const struct series_report *report, struct overview *overview)
{
    uint64_t missed = 0;

    FOR_EACH (trial, report->trials) {
        const struct summary *summary = (*trial)->summary;
        bool fired = trial_has_fired(*trial);

        (*trial)->target->was_tried |= summary != NULL;
        (*trial)->target->was_reached |= fired;
        missed += summary && !fired;
    }

    struct series_counts counts = series_count(report);
    bool lacks_a_site = false;
    FOR_EACH (trial, report->trials)
        lacks_a_site |= (*trial)->summary && (*trial)->number < 2 && !(*trial)->target->was_reached;
    if (lacks_a_site)
        PUSH(overview->doubts,
             format("%" PRIu64
                    " of %s %s not reached again: the program does not repeat its baseline",
                    counts.sites_not_reached, format_count(counts.sites_tried, "site"),
                    counts.sites_not_reached == 1 ? "was" : "were"));
    else if (missed)
        PUSH(overview->unchecked,
             format("the faults of %s, in which the program did not make the call",
                    format_count(missed, "run")));
}

static void add_trial(struct overview *overview, const struct summary *summary)
{
    add_all_once(&overview->doubts, &summary->doubts);
    add_all_once(&overview->unchecked, &summary->unchecked);
    for (size_t i = 0; i < summary->accepted.count && i < overview->accepted.count; i++)
        overview->accepted.items[i].matches += summary->accepted.items[i];
}

struct overview series_sum_up(const struct series_report *report)
{
    struct overview overview = report->overview;

    overview.doubts = overview.unchecked = (text_list){0};
    overview.accepted = (accepted_list){0};
    add_all_once(&overview.doubts, &report->overview.doubts);
    add_all_once(&overview.unchecked, &report->overview.unchecked);
    FOR_EACH (entry, report->overview.accepted)
        PUSH(overview.accepted, *entry);
    if (report->is_sweep)
        judge_reach(report, &overview);
    add_all_once(&overview.doubts, &report->lone_doubts);
    if (report->was_interrupted)
        PUSH(overview.doubts, report->is_sweep
                                  ? "the sweep was interrupted; --resume goes on from here"
                                  : "the stress was interrupted");
    FOR_EACH (trial, report->trials)
        if ((*trial)->summary)
            add_trial(&overview, (*trial)->summary);
    if (report->shard.count)
        PUSH(overview.unchecked, shard_caveat(&report->shard));
    overview.result = overview.doubts.count ? RESULT_INCONCLUSIVE : RESULT_PASS;
    overview.result = report->causes.count ? RESULT_FAIL : overview.result;
    return overview;
}
