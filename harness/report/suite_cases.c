/* A suite's cases as JSON: how each is judged, and how a shard's are read back. */
#include "harness/report/json.h"
#include "harness/report/redaction.h"
#include "harness/report/suite.h"

static json_object *report_without_runs(const struct case_result *result)
{
    struct overview overview = result->plan;

    overview.result = RESULT_INCONCLUSIVE;
    overview.headline =
        format("%s  %s", result->is_skipped ? "SKIPPED" : result_headlines[overview.result],
               result->obstacle);
    if (!result->is_skipped)
        PUSH(overview.doubts, result->obstacle);

    json_object *report = json_begin(&overview, "");
    add_array(report, "runs");
    if (result->is_skipped)
        add_text(report, "verdict", SKIPPED);
    return report;
}

static void add_kinds(json_object *object, text_list *kinds_found)
{
    member_list findings = get_items(object, "findings");

    FOR_EACH (finding, findings)
        add_once(kinds_found, get_text(*finding, "kind", ""));
}

/* A case with `finds` is there to show that cufault still sees those defects, and no other. */
static void judge_finds(json_object *report, const text_list *wanted)
{
    member_list runs = get_items(report, "runs");
    text_list found = {0};
    size_t shared = 0;

    add_kinds(report, &found);
    FOR_EACH (run, runs)
        add_kinds(*run, &found);
    FOR_EACH (kind, found)
        shared += list_has(wanted, *kind);
    if (json_read_result(report) == RESULT_INCONCLUSIVE)
        return;

    bool is_met = shared == found.count && shared == wanted->count;
    add_text(report, "verdict", result_names[is_met ? RESULT_PASS : RESULT_FAIL]);
    add_text(report, "headline",
             is_met ? format("PASS  found %s, as it should", join(wanted, " and "))
                    : format("FAIL  should find %s, and found %s", join(wanted, " and "),
                             found.count ? join(&found, " and ") : "nothing"));
}

const char *suite_add_case(struct suite_report *report, const struct case_result *result)
{
    json_object *own = result->report ? result->report : report_without_runs(result);
    json_object *entry = new_object();
    text_list finds = {0};

    for (unsigned i = 0; finding_kinds[i]; i++)
        if (result->entry->finds >> i & 1)
            PUSH(finds, finding_kinds[i]);
    redact_case(own, result->entry);
    if (finds.count)
        judge_finds(own, &finds);
    add_text(entry, "name", result->entry->name);
    add_text(entry, "file", result->file);
    add_number(entry, "number", result->number);
    add_texts(entry, "finds", &finds);
    json_object_object_foreach(own, key, value) if (!same(key, "format") && !same(key, "cufault"))
        json_object_object_add(entry, key, json_object_get(value));
    json_object_put(own);
    PUSH(report->cases, entry);
    return get_text(entry, "verdict", "");
}

member_list suite_runs_of(json_object *root, json_object *entry)
{
    json_object *all = json_object_object_get(root, "runs");
    size_t count = json_object_is_type(all, json_type_array) ? json_object_array_length(all) : 0;
    uint64_t first = get_number(entry, "first_run");
    member_list runs = {0};

    for (uint64_t i = first; i < count && i - first < get_number(entry, "run_count"); i++)
        if (json_object_is_type(json_object_array_get_idx(all, i), json_type_object))
            PUSH(runs, json_object_array_get_idx(all, i));
    return runs;
}

bool suite_add_shard(struct suite_report *report, json_object *root)
{
    member_list cases = get_items(root, "cases");
    struct shard shard = shard_read(root);

    report->backend = json_read_overview(root).backend;
    report->planned = get_number(get_object(root, "suite"), "cases_planned");
    report->left_out = get_number(get_object(root, "suite"), "cases_filtered_out");
    FOR_EACH (entry, cases) {
        member_list runs = suite_runs_of(root, *entry);

        if (!json_object_is_type(*entry, json_type_object) ||
            runs.count != get_number(*entry, "run_count") ||
            !shard_takes(&shard, get_number(*entry, "number")))
            return false;

        json_object *array = add_array(*entry, "runs");
        FOR_EACH (run, runs)
            json_object_array_add(array, json_object_get(*run));
        PUSH(report->cases, *entry);
    }
    return report->planned &&
           cases.count == (report->planned + shard.count - shard.index) / shard.count;
}
