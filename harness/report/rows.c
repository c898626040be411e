#include "harness/report/rows.h"

#include <string.h>

#include "harness/verdict/portions.h"

enum {
    HEADLINE_WIDTH = 68,
    SHOWN_PORTIONS = 4,
};

void rows_add_remark(struct page *page, const struct remark *remark)
{
    page_add(page, remark->kind, page_in_process(page, remark->message, remark->process),
             remark->stack);
    FOR_EACH (related, remark->related)
        page_add(page, "", format("  %s at", related->role), related->stack);
}

void rows_add_holders(struct page *page, const struct run *run, const struct shortage *shortage)
{
    uint64_t rest = 0;

    page_add(page, "free",
             format("%s%s at that moment", format_size(shortage->room),
                    shortage->cap ? format(" of %s", format_cap(shortage->cap)) : ""),
             NULL);
    FOR_EACH (portion, shortage->portions) {
        if (portion - shortage->portions.items >= SHOWN_PORTIONS)
            rest += portion->bytes;
        else
            page_add(
                page, portion == shortage->portions.items ? "held" : "",
                page_in_process(page, portion_text(portion), run_process(run, portion->process)),
                portion->stack);
    }
    if (rest)
        page_add(page, "", format("%s elsewhere", format_size(rest)), NULL);
}

void rows_add_caveats(struct page *page, const report_list *reports)
{
    text_list doubts = reports_doubts(reports);
    text_list unchecked = reports_unchecked(reports);

    FOR_EACH (doubt, doubts)
        page_add(page, reports_result(reports) == RESULT_INCONCLUSIVE ? "because" : "also", *doubt,
                 NULL);
    FOR_EACH (item, unchecked)
        page_add(page, "unchecked", *item, NULL);
}

void rows_print_headline(const char *headline, const report_list *reports, FILE *stream)
{
    bool simulated = reports->items[0]->evidence.plan->backend == BACKEND_SIM;
    const char *device = simulated ? "simulated device" : reports_device(reports);
    uint64_t duration = 0;

    FOR_EACH (report, *reports) {
        const struct evidence *evidence = &(*report)->evidence;
        duration += (evidence->run ? evidence->run : evidence->baseline)->duration;
    }
    if (starts_with(device, "NVIDIA "))
        device += strlen("NVIDIA ");
    fprintf(stream, "%-*s  %s%s%s\n", HEADLINE_WIDTH, headline, device ? device : "",
            device ? ", " : "", format_duration(duration));
}
