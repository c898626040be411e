/* The report of `cufault squeeze`: for a person, a few lines for each range of caps. */
#include "harness/report/json.h"
#include "harness/report/json_memory.h"
#include "harness/report/rows.h"
#include "harness/verdict/faults.h"

static const char *headline(const struct squeeze *squeeze, const char *result)
{
    if (!squeeze->ranges.smallest_pass)
        return format("%s  the program recovered under none of these caps", result);
    return format("%s  the smallest passing cap is %s", result,
                  format_cap(squeeze->ranges.smallest_pass));
}

static const char *range_text(const struct squeeze *squeeze, const struct range *range)
{
    const char *first = format_cap(squeeze->steps.items[range->first].cap);

    return range->first == range->last
               ? first
               : format("%s to %s", first, format_cap(squeeze->steps.items[range->last].cap));
}

static void add_shortage(struct page *page, const struct run *run, const struct shortage *shortage)
{
    const char *call = fault_call_text(shortage->site, shortage->size);

    page_add(page, "refused", page_in_process(page, call, run_process(run, shortage->process)),
             &shortage->site->stack);
    rows_add_holders(page, run, shortage);
}

/* The highest cap stands for the range: it shows what first went wrong. */
static void print_range(const struct squeeze *squeeze, const struct range *range, FILE *stream)
{
    const struct step *step = &squeeze->steps.items[range->first];
    const struct report *report = squeeze->reports.items[range->first];
    const struct run *run = report->evidence.run;
    struct page page = {.names_processes = run_cuda_processes(run) > 1, .indent = 2};

    fprintf(stream, "  %s: %s (%s)%s%s\n", range_text(squeeze, range),
            outcome_names[step->verdict->outcome], step->verdict->outcome_detail,
            step->refused ? "" : ", nothing refused",
            step->verdict->result == RESULT_INCONCLUSIVE ? ", inconclusive" : "");
    if (range->above_a_pass)
        page_add(&page, "flag",
                 format("fails although the smaller cap of %s passes",
                        format_cap(squeeze->ranges.smallest_pass)),
                 NULL);
    if (step->message)
        page_add(&page, "message", step->message, NULL);
    if (run->shortages.count)
        add_shortage(&page, run, run->shortages.items);
    FOR_EACH (finding, step->verdict->findings)
        rows_add_remark(&page, finding);
    if (step->verdict->result == RESULT_FAIL || range->above_a_pass)
        page_add(&page, "replay", report->replay_command, NULL);
    page_print(&page, stream);
}

static const char *squeeze_text(const struct squeeze *squeeze, const struct overview *overview)
{
    const struct ranges *ranges = &squeeze->ranges;
    struct page page = {0};
    bool refused = false;
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    rows_print_headline(overview, stream);
    FOR_EACH (range, ranges->list)
        print_range(squeeze, range, stream);
    FOR_EACH (step, squeeze->steps)
        refused |= step->refused != NULL;
    if (ranges->smallest_safe && ranges->smallest_safe != ranges->smallest_pass)
        page_add(&page, "safe",
                 format("every cap down to %s passes", format_cap(ranges->smallest_safe)), NULL);
    if (!refused)
        page_add(&page, "cap", "no allocation reached any of these caps; go lower with --to", NULL);
    rows_add_accepted(&page, overview);
    rows_add_caveats(&page, overview);
    page_print(&page, stream);
    return draft_end(&draft);
}

struct document squeeze_document(const struct squeeze *squeeze)
{
    struct overview overview = reports_overview("squeeze", &squeeze->reports);
    const struct report *first = squeeze->reports.items[0];

    if (squeeze->steps.count && !squeeze->ranges.smallest_pass && overview.result != RESULT_FAIL) {
        PUSH(overview.doubts,
             "no cap passed, so the smallest that does is not known; go higher with --from");
        overview.result = RESULT_INCONCLUSIVE;
    }
    overview.headline = squeeze->steps.count ? headline(squeeze, result_headlines[overview.result])
                                             : report_headline(first);

    const char *text = squeeze->steps.count ? squeeze_text(squeeze, &overview) : report_text(first);
    json_object *root = json_begin(&overview, text);
    json_add_squeeze(root, squeeze);

    json_object *runs = add_array(root, "runs");
    for (size_t i = 0; i < squeeze->steps.count; i++)
        json_fill_run(append_object(runs), squeeze->reports.items[i]);
    return (struct document){overview.result, text, json_end(root)};
}
