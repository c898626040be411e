#include "harness/report/shard.h"

#include "common/clock.h"
#include "harness/report/multi_run_report.h"

bool shard_takes(const struct shard *shard, uint64_t piece)
{
    return !shard->count || piece % shard->count + 1 == shard->index;
}

const char *shard_caveat(const struct shard *shard)
{
    return format("all but shard %" PRIu64 " of %" PRIu64
                  "; 'cufault merge' gives the whole verdict",
                  shard->index, shard->count);
}

json_object *shard_write(json_object *root, const struct shard *shard)
{
    json_object *object = add_object_if(root, "shard", true);

    add_number(object, "index", shard->index);
    add_number(object, "count", shard->count);
    add_text(object, "campaign", shard->campaign);
    return add_object_if(object, "details", true);
}

struct shard shard_read(json_object *root)
{
    json_object *object = get_object(root, "shard");

    return (struct shard){get_number(object, "index"), get_number(object, "count"),
                          get_text(object, "campaign", "")};
}

static json_object *shard_details(json_object *root)
{
    return get_object(get_object(root, "shard"), "details");
}

static json_object *append_trial(json_object *array, const struct trial *trial)
{
    json_object *entry = append_object(array);

    add_number(entry, "number", trial->number);
    add_number(entry, "site", trial->target ? trial->target->number : 0);
    return entry;
}

static void write_defects(const struct multi_run_report *report, json_object *array)
{
    FOR_EACH (item, report->defects) {
        const struct defect *defect = *item;
        json_object *entry = append_trial(array, defect->trial);

        /* A run that was shrunk or repeated is not among the report's `runs`. */
        json_object_object_add(entry, "run", parse_object(defect->record->json));
        add_texts(entry, "keys", &defect->keys);
        add_number(entry, "certainty", defect->certainty);
        add_number(entry, "repeats", defect->repeats);
        add_number(entry, "recurrences", defect->recurrences);
        add_number(entry, "shrunk_from", defect->shrunk_from);
        add_flag(entry, "may_shrink_further", defect->may_shrink_further);
    }
}

void shard_write_runs(json_object *details, const struct multi_run_report *report)
{
    json_object *targets = add_array(details, "targets");
    json_object *trials = add_array(details, "trials");

    add_texts(details, "doubts", &report->overview.inconclusive);
    add_texts(details, "lone_doubts", &report->provisional);
    add_texts(details, "unchecked", &report->overview.unchecked);
    add_texts(details, "files", &report->files);
    FOR_EACH (target, report->targets) {
        json_object *entry = append_object(targets);

        add_text(entry, "key", (*target)->key);
        add_number(entry, "trials", (*target)->trials);
    }
    /* The report's `runs` has their records, in the same order. */
    FOR_EACH (trial, report->trials)
        if ((*trial)->record)
            append_trial(trials, *trial);
    write_defects(report, add_array(details, "causes"));
}

static bool read_targets(json_object *root, struct multi_run_report *report)
{
    member_list sites = get_items(get_object(root, "sweep"), "sites");
    member_list targets = get_items(shard_details(root), "targets");

    for (size_t i = 0; i < targets.count && i < sites.count; i++) {
        struct target *target = NEW(struct target);

        if (!json_object_is_type(sites.items[i], json_type_object))
            return false;
        *target = (struct target){
            .key = get_text(targets.items[i], "key", ""),
            .entry = sites.items[i],
            .calls = get_number(sites.items[i], "calls"),
            .trials = get_number(targets.items[i], "trials"),
            .number = i,
        };
        PUSH(report->targets, target);
    }
    return sites.count == targets.count && (report->is_sweep || !targets.count);
}

/* Returns NULL if the entry is damaged. */
static struct trial *read_trial(json_object *entry, const struct multi_run_report *report)
{
    struct trial *trial = NEW(struct trial);
    uint64_t site = get_number(entry, "site");

    trial->number = get_number(entry, "number");
    trial->target = site < report->targets.count ? report->targets.items[site] : NULL;
    return trial->target || !report->is_sweep ? trial : NULL;
}

static bool read_trials(json_object *root, struct multi_run_report *report)
{
    member_list entries = get_items(shard_details(root), "trials");
    member_list runs = get_items(root, "runs");

    for (size_t i = 0; i < entries.count && i < runs.count; i++) {
        struct trial *trial = read_trial(entries.items[i], report);

        if (!trial || !(trial->record = record_read(runs.items[i])))
            return false;
        PUSH(report->trials, trial);
    }
    return entries.count == runs.count;
}

static bool read_defects(json_object *root, struct multi_run_report *report)
{
    member_list entries = get_items(shard_details(root), "causes");

    FOR_EACH (entry, entries) {
        struct defect *defect = NEW(struct defect);
        uint64_t certainty = get_number(*entry, "certainty");

        *defect = (struct defect){
            .record = record_read(get_object(*entry, "run")),
            .trial = read_trial(*entry, report),
            .keys = get_texts(*entry, "keys"),
            .certainty = (enum certainty)certainty,
            .repeats = get_number(*entry, "repeats"),
            .recurrences = get_number(*entry, "recurrences"),
            .shrunk_from = get_number(*entry, "shrunk_from"),
            .may_shrink_further = get_flag(*entry, "may_shrink_further"),
        };
        if (!defect->record || !defect->record->findings.count || !defect->trial ||
            certainty > CERTAINTY_UNCONFIRMED)
            return false;
        PUSH(report->defects, defect);
    }
    return (report_result(root) == RESULT_FAIL) == (entries.count > 0);
}

bool shard_read_runs(json_object *root, struct multi_run_report *report)
{
    json_object *details = shard_details(root);
    struct overview overview = overview_read(root);
    json_object *own = get_object(root, overview.mode);

    overview.inconclusive = get_texts(details, "doubts");
    overview.unchecked = get_texts(details, "unchecked");
    FOR_EACH (entry, overview.accepted)
        entry->matches = 0;
    *report = (struct multi_run_report){
        .is_sweep = same(overview.mode, "sweep"),
        .overview = overview,
        .shard = shard_read(root),
        .files = get_texts(details, "files"),
        .provisional = get_texts(details, "lone_doubts"),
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
           read_defects(root, report);
}
