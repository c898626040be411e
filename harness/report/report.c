#include "harness/report/report.h"

enum result reports_result(const report_list *reports)
{
    enum result result = RESULT_PASS;

    FOR_EACH (report, *reports)
        if (result != RESULT_FAIL && (*report)->verdict.result != RESULT_PASS)
            result = (*report)->verdict.result;
    return result;
}

enum exit_status reports_exit_status(const report_list *reports)
{
    static const enum exit_status by_result[] = {[RESULT_PASS] = EXIT_PASS,
                                                 [RESULT_FAIL] = EXIT_FINDING,
                                                 [RESULT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};

    return by_result[reports_result(reports)];
}

text_list reports_doubts(const report_list *reports)
{
    text_list all = {0};

    FOR_EACH (report, *reports)
        FOR_EACH (doubt, (*report)->verdict.doubts)
            add_once(&all, *doubt);
    return all;
}

text_list reports_unchecked(const report_list *reports)
{
    text_list all = {0};

    FOR_EACH (report, *reports)
        FOR_EACH (item, (*report)->verdict.unchecked)
            add_once(&all, *item);
    return all;
}

const char *reports_device(const report_list *reports)
{
    FOR_EACH (report, *reports) {
        const struct evidence *evidence = &(*report)->evidence;

        if (evidence->run && evidence->run->device)
            return evidence->run->device;
        if (evidence->baseline && evidence->baseline->device)
            return evidence->baseline->device;
    }
    return NULL;
}
