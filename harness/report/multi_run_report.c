#include "harness/report/multi_run_report.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/report/terminal.h"
#include "harness/verdict/error_message.h"

struct counts {
    uint64_t runs, unfaulted;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t sites_tried, sites_not_reached;
};

static struct counts count_runs(const struct multi_run_report *report)
{
    struct counts counts = {0};

    FOR_EACH (trial, report->trials) {
        const struct run_record *record = (*trial)->record;
        if (!record)
            continue;
        counts.runs++;
        counts.unfaulted += !record->faults_fired;
        counts.outcomes[record->outcome]++;
    }
    FOR_EACH (target, report->targets) {
        counts.sites_tried += (*target)->was_tried;
        counts.sites_not_reached += (*target)->was_tried && !(*target)->was_reached;
    }
    return counts;
}

bool trial_has_fired(const struct trial *trial)
{
    const struct run_record *record = trial->record;

    return record && record->rules.count && record->rules.items[0].fired;
}

/*
 * A site is untested if even its first call did not come again. That a later call did not come may
 * be due to timing, so it is only unchecked.
 */
static void judge_reach(const struct multi_run_report *report, struct overview *overview)
{
    uint64_t missed = 0;

    FOR_EACH (trial, report->trials) {
        const struct run_record *record = (*trial)->record;
        bool fired = trial_has_fired(*trial);

        (*trial)->target->was_tried |= record != NULL;
        (*trial)->target->was_reached |= fired;
        missed += record && !fired;
    }

    struct counts counts = count_runs(report);
    bool lacks_a_site = false;
    FOR_EACH (trial, report->trials)
        lacks_a_site |= (*trial)->record && (*trial)->number < 2 && !(*trial)->target->was_reached;
    if (lacks_a_site)
        PUSH(overview->inconclusive,
             format("%" PRIu64
                    " of %s %s not reached again: the program does not repeat its baseline",
                    counts.sites_not_reached, format_count(counts.sites_tried, "site"),
                    counts.sites_not_reached == 1 ? "was" : "were"));
    else if (missed)
        PUSH(overview->unchecked,
             format("the faults of %s, in which the program did not make the call",
                    format_count(missed, "run")));
}

static void add_trial(struct overview *overview, const struct run_record *record)
{
    add_all_once(&overview->inconclusive, &record->inconclusive);
    add_all_once(&overview->unchecked, &record->unchecked);
    for (size_t i = 0; i < record->accepted.count && i < overview->accepted.count; i++)
        overview->accepted.items[i].matches += record->accepted.items[i];
}

static struct overview sum_up(const struct multi_run_report *report)
{
    struct overview overview = report->overview;

    overview.inconclusive = overview.unchecked = (text_list){0};
    overview.accepted = (accepted_list){0};
    add_all_once(&overview.inconclusive, &report->overview.inconclusive);
    add_all_once(&overview.unchecked, &report->overview.unchecked);
    FOR_EACH (entry, report->overview.accepted)
        PUSH(overview.accepted, *entry);
    if (report->is_sweep)
        judge_reach(report, &overview);
    add_all_once(&overview.inconclusive, &report->provisional);
    if (report->was_interrupted)
        PUSH(overview.inconclusive, report->is_sweep
                                        ? "the sweep was interrupted; --resume goes on from here"
                                        : "the stress was interrupted");
    FOR_EACH (trial, report->trials)
        if ((*trial)->record)
            add_trial(&overview, (*trial)->record);
    if (report->shard.count)
        PUSH(overview.unchecked, shard_caveat(&report->shard));
    overview.result = overview.inconclusive.count ? RESULT_INCONCLUSIVE : RESULT_PASS;
    overview.result = report->defects.count ? RESULT_FAIL : overview.result;
    return overview;
}

static const char *summary_of(const struct multi_run_report *report, const struct counts *counts)
{
    const char *runs = format_count(counts->runs, "run");

    if (report->is_sweep)
        runs = format("%s at %s", runs, format_count(counts->sites_tried, "site"));
    return format(
        "%s in %s",
        report->defects.count ? format_count(report->defects.count, "defect") : "no finding", runs);
}

/* "1. leak after a failed allocation, in 3 runs" */
static const char *title_of(const struct defect *defect, size_t number, json_object *run)
{
    text_list titles = {0};

    FOR_EACH (index, defect->findings)
        add_once(&titles, defect->record->findings.items[*index].title);
    return format("%zu. %s%s %s, in %s", number,
                  defect->certainty == CERTAINTY_FLAKY ? "flaky " : "", join(&titles, " and "),
                  get_text(run, "circumstances", ""),
                  format_count(max_u64(defect->runs.count, 1), "run"));
}

/* Adds an entry of `findings` for each of the defect's findings. */
static void add_defect(json_object *root, json_object *array, const struct defect *defect,
                       size_t number)
{
    json_object *run = parse_object(defect->record->json);
    member_list findings = get_items(run, "findings");
    member_list entries = {0};

    FOR_EACH (index, defect->findings) {
        json_object *entry = append_object(array);

        share_members(entry, *index < findings.count ? findings.items[*index] : NULL,
                      "kind message bytes count bytes_per_iteration process place stack related "
                      "keys at_crash");
        add_number(entry, "defect", number);
        add_text(entry, "title", title_of(defect, number, run));
        add_text(entry, "status", certainty_names[defect->certainty]);
        add_number(entry, "repeats", defect->repeats);
        add_number(entry, "recurrences", defect->recurrences);
        add_number(entry, "runs", max_u64(defect->runs.count, 1));
        add_numbers(entry, "in_runs", &defect->runs);
        add_texts(entry, "other_places", &defect->other_places);
        add_number_if(entry, "shrunk_from", defect->shrunk_from, defect->shrunk_from);
        add_flag(entry, "may_shrink_further", defect->may_shrink_further);
        share_members(entry, run,
                      "outcome outcome_detail error_message cuda_processes faults_fired "
                      "replay_plan replay_command stdout_log stderr_log "
                      "stdout_tail stderr_tail faults refusals timeline");
        PUSH(entries, entry);
    }
    FOR_EACH (entry, entries)
        add_text(*entry, "text", terminal_defect(root, &entries));
    json_object_put(run);
}

/* Adds a message of the program's, unless one with the same key is there already. */
static void add_message(json_object *array, struct table *seen, const char *key,
                        const char *message, const struct run_record *record)
{
    if (table_get(seen, key))
        return;

    json_object *entry = append_object(array);
    table_set(seen, key, entry);
    add_text(entry, "message", message);
    add_text(entry, "place", record->first_fault_place);
}

/*
 * A run passes if its program gives up cleanly after a single fault, or adapts. The report still
 * lists what such programs said, because their authors may have expected a retry.
 */
static void add_messages(json_object *own, const trial_list *trials)
{
    json_object *gave_up = add_array(own, "gave_up");
    json_object *adapted = add_array(own, "adapted");
    struct table errors = {0};
    struct table announcements = {0};

    FOR_EACH (trial, *trials) {
        const struct run_record *record = (*trial)->record;

        if (record && record->outcome == OUTCOME_CLEAN_ERROR && record->faults_fired == 1 &&
            !record->findings.count && record->first_fault_place)
            add_message(gave_up, &errors, message_without_numbers(record->error_message),
                        record->error_message, record);
        if (record && record->adaptation.announcement)
            add_message(adapted, &announcements, record->adaptation.announcement,
                        record->adaptation.announcement, record);
    }
}

static void add_targets(json_object *own, const struct multi_run_report *report,
                        const struct counts *counts)
{
    add_number(own, "runs_planned", report->trials.count);
    add_number(own, "runs_resumed", report->resumed);
    add_number(own, "sites_tried", counts->sites_tried);
    add_number(own, "sites_not_reached", counts->sites_not_reached);

    json_object *array = add_array(own, "sites");
    FOR_EACH (item, report->targets) {
        const struct target *target = *item;

        json_object_array_add(array, json_object_get(target->entry));
        add_number(target->entry, "calls", target->calls);
        add_flag(target->entry, "tried", target->was_tried);
        add_flag(target->entry, "reached", target->was_reached);
    }
}

/* Fills in the object that a sweep or a stress has under its own name. */
static void add_own(json_object *own, const struct multi_run_report *report,
                    const struct counts *counts)
{
    add_flag(own, "interrupted", report->was_interrupted);
    add_flag(own, "forked", report->forks);
    add_text(own, "not_forked_because", report->why_not_forked);
    add_number(own, "jobs", report->jobs);
    add_number(own, "cards", report->cards);
    add_text(own, "jobs_limited_because", report->job_limit);
    add_number(own, "start_up_milliseconds", report->start_up / MILLISECOND);
    add_number(own, "faulted_milliseconds", report->time_in_trials / MILLISECOND);
    add_number(own, "runs_unfaulted", counts->unfaulted);

    json_object *outcomes = add_object_if(own, "outcomes", true);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        add_number(outcomes, outcome_names[outcome], counts->outcomes[outcome]);
    add_messages(own, &report->trials);
    if (report->is_sweep)
        add_targets(own, report, counts);
}

struct document multi_run_document(const struct multi_run_report *report)
{
    struct overview overview = sum_up(report);
    struct counts counts = count_runs(report);

    if (!overview.unusable_baseline)
        overview.summary = summary_of(report, &counts);

    json_object *root = overview_write(&overview);
    add_own(add_object_if(root, report->is_sweep ? "sweep" : "stress", true), report, &counts);

    json_object *findings = add_array(root, "findings");
    json_object *runs = add_array(root, "runs");
    for (size_t i = 0; i < report->defects.count; i++)
        add_defect(root, findings, report->defects.items[i], i + 1);
    FOR_EACH (trial, report->trials)
        if ((*trial)->record)
            append_verbatim(runs, (*trial)->record->json);
    if (report->shard.count)
        shard_write_runs(shard_write(root, &report->shard), report);
    return report_finish(root);
}
