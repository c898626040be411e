#include "harness/report/squeeze_report.h"

#include "harness/verdict/error_message.h"

static uint64_t cap_of(const struct step *step)
{
    return step->report->evidence.plan->memory.cap.bytes;
}

/* A cap passes if the program recovers under it, with no finding. */
static bool passes(const struct step *step)
{
    const struct verdict *verdict = &step->report->verdict;

    return verdict->outcome == OUTCOME_RECOVERED && verdict->result == RESULT_PASS;
}

/* Neighbouring steps with the same signature form one range. */
static const char *signature(const struct step *step)
{
    const struct verdict *verdict = &step->report->verdict;
    const struct run *run = step->report->evidence.run;
    text_list parts = {0};

    PUSH(parts, format("%d %d %s %s", verdict->result, verdict->outcome,
                       run->shortages.count ? site_key(run->shortages.items[0].site) : "",
                       message_without_numbers(get_text(step->record, "error_message", NULL))));
    FOR_EACH (finding, verdict->findings)
        add_once(&parts, format("%d %s", finding->kind,
                                finding->stack ? stack_key(finding->stack, false) : ""));
    return join(&parts, "\n");
}

static void add_ranges(json_object *array, const step_list *steps, uint64_t smallest_pass)
{
    for (size_t first = 0, end = 0; first < steps->count; first = end) {
        const struct step *step = &steps->items[first];
        const struct verdict *verdict = &step->report->verdict;
        const char *shared = signature(step);
        json_object *entry = append_object(array);

        while (end < steps->count && same(signature(&steps->items[end]), shared))
            end++;

        uint64_t lowest = cap_of(&steps->items[end - 1]);
        bool fails = verdict->outcome != OUTCOME_RECOVERED || verdict->result == RESULT_FAIL;
        add_number(entry, "from", cap_of(step));
        add_number(entry, "to", lowest);
        share_members(entry, step->record, "outcome verdict");
        add_text(entry, "message", get_text(step->record, "error_message", NULL));
        add_number(entry, "first_run", first);
        add_number(entry, "runs", end - first);
        add_flag(entry, "above_a_pass", fails && smallest_pass && lowest > smallest_pass);
    }
}

struct document squeeze_document(struct overview overview, const step_list *steps)
{
    uint64_t smallest_pass = 0;
    uint64_t smallest_safe = 0; /* All caps from this one up pass. */
    bool all_passed = true;

    FOR_EACH (step, *steps) {
        all_passed &= passes(step);
        smallest_pass = passes(step) ? cap_of(step) : smallest_pass;
        smallest_safe = all_passed ? cap_of(step) : smallest_safe;
    }
    if (steps->count)
        overview.summary = smallest_pass
                               ? format("the smallest passing cap is %s", format_cap(smallest_pass))
                               : "the program recovered under none of these caps";
    if (steps->count && !smallest_pass && overview.result != RESULT_FAIL) {
        PUSH(overview.inconclusive,
             "no cap passed, so the smallest that does is not known; go higher with --from");
        overview.result = RESULT_INCONCLUSIVE;
    }

    json_object *root = overview_write(&overview);
    json_object *own = add_object_if(root, "squeeze", true);
    json_object *runs = add_array(root, "runs");
    add_size(own, "smallest_passing_cap", smallest_pass);
    add_size(own, "smallest_safe_cap", smallest_safe);
    add_ranges(add_array(own, "ranges"), steps, smallest_pass);
    FOR_EACH (step, *steps)
        json_object_array_add(runs, json_object_get(step->record));
    return report_finish(root);
}
