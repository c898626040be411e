/* The report of a sweep or a stress for a program. */
#include "common/clock.h"
#include "common/sizes.h"
#include "harness/report/json.h"
#include "harness/report/series.h"
#include "harness/report/series_shard.h"

static void copy_members(json_object *to, json_object *from, const char *names)
{
    text_list keys = split(names, ' ');

    FOR_EACH (key, keys)
        json_object_object_add(to, *key, json_object_get(json_object_object_get(from, *key)));
}

static void add_cause(json_object *array, const struct series_report *report, size_t number)
{
    const struct cause *cause = report->causes.items[number - 1];
    static const char *const certainties[] = {"confirmed", "flaky", "unconfirmed"};
    json_object *run = parse_object(cause->summary->json);
    member_list findings = get_items(run, "findings");

    FOR_EACH (index, cause->findings) {
        json_object *entry = append_object(array);

        copy_members(entry, *index < findings.count ? findings.items[*index] : NULL,
                     "kind message bytes count bytes_per_iteration process place stack related");
        add_number(entry, "defect", number);
        add_text(entry, "status", certainties[cause->certainty]);
        add_number(entry, "repeats", cause->repeats);
        add_number(entry, "recurrences", cause->recurrences);
        add_number(entry, "runs", most(cause->runs.count, 1));
        add_numbers(entry, "in_runs", &cause->runs);
        add_text(entry, "text", series_cause_text(report, number));
        add_number_if(entry, "shrunk_from", cause->shrunk_from, cause->shrunk_from);
        copy_members(
            entry, run,
            "outcome outcome_detail faults_fired replay_plan replay_command stdout_log stderr_log "
            "stdout_tail stderr_tail faults timeline");
    }
    json_object_put(run);
}

static void add_targets(json_object *object, const struct series_report *report,
                        const struct series_counts *counts)
{
    add_number(object, "runs_planned", report->trials.count);
    add_number(object, "runs_resumed", report->resumed);
    add_number(object, "sites_tried", counts->sites_tried);
    add_number(object, "sites_not_reached", counts->sites_not_reached);

    json_object *array = add_array(object, "sites");
    FOR_EACH (item, report->targets) {
        const struct target *target = *item;
        json_object *entry = parse_object(target->json);

        json_object_array_add(array, entry);
        add_number(entry, "calls", target->calls);
        add_flag(entry, "tried", target->was_tried);
        add_flag(entry, "reached", target->was_reached);
    }
}

const char *series_json(const struct series_report *report, const struct overview *overview,
                        const char *text)
{
    struct series_counts counts = series_count(report);
    json_object *root = json_begin(overview, text);
    json_object *own = add_object_if(root, report->is_sweep ? "sweep" : "stress", true);
    json_object *findings = add_array(root, "findings");
    json_object *runs = add_array(root, "runs");

    add_flag(own, "interrupted", report->was_interrupted);
    add_flag(own, "forked", report->forks);
    add_text(own, "not_forked_because", report->why_not_forked);
    add_number(own, "jobs", report->jobs);
    add_text(own, "jobs_limited_because", report->job_limit);
    add_number(own, "start_up_milliseconds", report->start_up / MILLISECOND);
    add_number(own, "faulted_milliseconds", report->time_in_trials / MILLISECOND);
    if (report->is_sweep)
        add_targets(own, report, &counts);
    for (size_t i = 0; i < report->causes.count; i++)
        add_cause(findings, report, i + 1);
    FOR_EACH (trial, report->trials)
        if ((*trial)->summary)
            append_verbatim(runs, (*trial)->summary->json);
    if (report->shard.count)
        series_shard_write(report, shard_write(root, &report->shard));
    return json_end(root);
}
