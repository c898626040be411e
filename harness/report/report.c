#include "harness/report/report.h"

const char *const result_headlines[] = {
    [RESULT_PASS] = "PASS", [RESULT_FAIL] = "FAIL", [RESULT_INCONCLUSIVE] = "INCONCLUSIVE"};

enum result result_worse(enum result one, enum result other)
{
    return one == RESULT_FAIL || other == RESULT_PASS ? one : other;
}

struct overview overview_begin(const char *mode, const char *const *command,
                               const struct plan *plan)
{
    struct overview overview = {mode, command, plan->path, plan->backend, .seed = plan->seed};

    FOR_EACH (entry, plan->accept)
        PUSH(overview.accepted, (struct accepted){entry->node->place, entry->kind, entry->reason,
                                                  entry->is_shared, 0});
    return overview;
}

static void add_report(struct overview *overview, const struct report *report)
{
    const struct evidence *evidence = &report->evidence;
    const struct run *last = evidence->run ? evidence->run : evidence->baseline;

    overview->result = result_worse(overview->result, report->verdict.result);
    FOR_EACH (entry, overview->accepted)
        entry->matches += verdict_count_accepted(&report->verdict, entry->place);
    add_all_once(&overview->doubts, &report->verdict.doubts);
    add_all_once(&overview->unchecked, &report->verdict.unchecked);
    overview->device = overview->device ? overview->device : last->device;
    if (!overview->device && evidence->baseline && evidence->run)
        overview->device = evidence->baseline->device;
    overview->duration += last->duration;
}

struct overview reports_overview(const char *mode, const report_list *reports)
{
    struct overview overview =
        overview_begin(mode, reports->items[0]->command, reports->items[0]->evidence.plan);

    FOR_EACH (report, *reports)
        add_report(&overview, *report);
    return overview;
}

enum exit_status result_exit_status(enum result result)
{
    static const enum exit_status by_result[] = {[RESULT_PASS] = EXIT_PASS,
                                                 [RESULT_FAIL] = EXIT_FINDING,
                                                 [RESULT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};

    return by_result[result];
}
