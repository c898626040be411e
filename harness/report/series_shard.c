#include "harness/report/series_shard.h"

#include "common/clock.h"
#include "harness/report/json.h"

static json_object *append_trial(json_object *array, const struct trial *trial,
                                 const struct summary *summary)
{
    json_object *entry = append_object(array);

    add_number(entry, "number", trial->number);
    add_number(entry, "site", trial->target ? trial->target->number : 0);
    summary_write(summary, entry);
    return entry;
}

static void write_causes(const struct series_report *report, json_object *array)
{
    FOR_EACH (item, report->causes) {
        const struct cause *cause = *item;
        json_object *entry = append_trial(array, cause->trial, cause->summary);

        add_texts(entry, "keys", &cause->keys);
        add_number(entry, "certainty", cause->certainty);
        add_number(entry, "repeats", cause->repeats);
        add_number(entry, "recurrences", cause->recurrences);
        add_number(entry, "shrunk_from", cause->shrunk_from);
        add_flag(entry, "may_shrink_further", cause->may_shrink_further);
    }
}

void series_shard_write(const struct series_report *report, json_object *details)
{
    json_object *targets = add_array(details, "targets");
    json_object *trials = add_array(details, "trials");

    add_texts(details, "doubts", &report->overview.doubts);
    add_texts(details, "lone_doubts", &report->lone_doubts);
    add_texts(details, "unchecked", &report->overview.unchecked);
    add_texts(details, "files", &report->files);
    FOR_EACH (target, report->targets) {
        json_object *entry = append_object(targets);

        add_text(entry, "key", (*target)->key);
        add_number(entry, "trials", (*target)->trials);
    }
    /* The report's `runs` has their entries already. */
    FOR_EACH (trial, report->trials)
        if ((*trial)->summary)
            add_text(append_trial(trials, *trial, (*trial)->summary), "json", "");
    write_causes(report, add_array(details, "causes"));
}

static bool read_targets(json_object *root, struct series_report *report)
{
    member_list sites = get_items(get_object(root, "sweep"), "sites");
    member_list targets = get_items(shard_details(root), "targets");

    for (size_t i = 0; i < targets.count && i < sites.count; i++) {
        struct target *target = NEW(struct target);

        if (!json_object_is_type(sites.items[i], json_type_object))
            return false;
        *target = (struct target){
            .key = get_text(targets.items[i], "key", ""),
            .call = get_text(sites.items[i], "call", ""),
            .place = get_text(sites.items[i], "place", NULL),
            .json = object_text(sites.items[i]),
            .calls = get_number(sites.items[i], "calls"),
            .trials = get_number(targets.items[i], "trials"),
            .number = i,
        };
        PUSH(report->targets, target);
    }
    return sites.count == targets.count && (report->is_sweep || !targets.count);
}

/* NULL if it is damaged. */
static struct trial *read_trial(json_object *entry, const struct series_report *report)
{
    struct trial *trial = NEW(struct trial);
    uint64_t site = get_number(entry, "site");

    trial->number = get_number(entry, "number");
    trial->target = site < report->targets.count ? report->targets.items[site] : NULL;
    return trial->target || !report->is_sweep ? trial : NULL;
}

static bool read_trials(json_object *root, struct series_report *report)
{
    member_list entries = get_items(shard_details(root), "trials");
    member_list runs = get_items(root, "runs");

    for (size_t i = 0; i < entries.count && i < runs.count; i++) {
        struct trial *trial = read_trial(entries.items[i], report);
        struct summary *summary = summary_read(entries.items[i]);

        if (!trial || !summary || !json_object_is_type(runs.items[i], json_type_object))
            return false;
        summary->json = object_text(runs.items[i]);
        trial->summary = summary;
        PUSH(report->trials, trial);
    }
    return entries.count == runs.count;
}

static bool read_causes(json_object *root, struct series_report *report)
{
    member_list entries = get_items(shard_details(root), "causes");

    FOR_EACH (entry, entries) {
        struct cause *cause = NEW(struct cause);
        uint64_t certainty = get_number(*entry, "certainty");

        *cause = (struct cause){
            .summary = summary_read(*entry),
            .trial = read_trial(*entry, report),
            .keys = get_texts(*entry, "keys"),
            .certainty = (enum certainty)certainty,
            .repeats = get_number(*entry, "repeats"),
            .recurrences = get_number(*entry, "recurrences"),
            .shrunk_from = get_number(*entry, "shrunk_from"),
            .may_shrink_further = get_flag(*entry, "may_shrink_further"),
        };
        if (!cause->summary || !cause->summary->findings.count || !cause->trial ||
            certainty > CERTAINTY_UNCONFIRMED)
            return false;
        PUSH(report->causes, cause);
    }
    return (json_read_result(root) == RESULT_FAIL) == (entries.count > 0);
}

bool series_shard_read(json_object *root, struct series_report *report)
{
    json_object *details = shard_details(root);
    struct overview overview = json_read_overview(root);
    json_object *own = get_object(root, overview.mode);

    overview.doubts = get_texts(details, "doubts");
    overview.unchecked = get_texts(details, "unchecked");
    FOR_EACH (entry, overview.accepted)
        entry->matches = 0;
    *report = (struct series_report){
        .is_sweep = same(overview.mode, "sweep"),
        .overview = overview,
        .shard = shard_read(root),
        .files = get_texts(details, "files"),
        .lone_doubts = get_texts(details, "lone_doubts"),
        .was_interrupted = get_flag(own, "interrupted"),
        .resumed = get_number(own, "runs_resumed"),
        .start_up = get_number(own, "start_up_milliseconds") * MILLISECOND,
        .time_in_trials = get_number(own, "faulted_milliseconds") * MILLISECOND,
        .forks = get_flag(own, "forked"),
        .why_not_forked = get_text(own, "not_forked_because", NULL),
        .jobs = (unsigned)get_number(own, "jobs"),
        .job_limit = get_text(own, "jobs_limited_because", NULL),
    };
    return own && details && read_targets(root, report) && read_trials(root, report) &&
           read_causes(root, report);
}
