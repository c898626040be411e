#include "harness/report/report.h"

const char *const result_headlines[] = {
    [RESULT_PASS] = "PASS", [RESULT_FAIL] = "FAIL", [RESULT_INCONCLUSIVE] = "INCONCLUSIVE"};

static void add_report(struct overview *overview, const struct report *report)
{
    const struct evidence *evidence = &report->evidence;
    const struct run *last = evidence->run ? evidence->run : evidence->baseline;

    if (overview->result != RESULT_FAIL && report->verdict.result != RESULT_PASS)
        overview->result = report->verdict.result;
    add_all_once(&overview->doubts, &report->verdict.doubts);
    add_all_once(&overview->unchecked, &report->verdict.unchecked);
    overview->device = overview->device ? overview->device : last->device;
    if (!overview->device && evidence->baseline && evidence->run)
        overview->device = evidence->baseline->device;
    overview->duration += last->duration;
}

struct overview reports_overview(const report_list *reports)
{
    struct overview overview = {.command = reports->items[0]->command,
                                .plan = reports->items[0]->evidence.plan};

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
