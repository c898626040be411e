#include "harness/report/rows.h"

#include <string.h>

#include "common/calls/statuses.h"
#include "harness/util/escape.h"
#include "harness/verdict/faults.h"
#include "harness/verdict/portions.h"

enum {
    HEADLINE_WIDTH = 68,
    SHOWN_PORTIONS = 4,
    SHOWN_FAULTS = 6,
};

void rows_add_related(struct page *page, const struct remark *remark)
{
    FOR_EACH (related, remark->related)
        page_add(page, "", format("  %s%s", related->role, related->stack ? " at" : ""),
                 related->stack);
}

void rows_add_remark(struct page *page, const struct remark *remark)
{
    page_add(page, remark->kind, page_in_process(page, remark->message, remark->process),
             remark->stack);
    rows_add_related(page, remark);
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

static const char *fault_text(const struct fault *fault)
{
    const struct site_faults *fired = fault->fired;
    const struct status *status = fault_status(fault);
    const char *text = format("%s -> %s", fault_call_text(fault->site, fired->size),
                              status ? status->text : "error");

    if (fault_is_refusal(fault))
        text = format("%s (%s)", text, fault_cause(fault));
    return fired->count > 1 ? format("%s, %" PRIu64 " times", text, fired->count) : text;
}

static const char *surfacing_text(const struct fault *fault)
{
    const struct status *status = fault_surfaced_as(fault);
    const char *call = calls[fault->site->enclosing].name;
    int code = fault->site->surfacing.status;

    if (!code)
        return format("  which %s absorbed", call);
    return format("  so %s -> %s", call, status ? status->name : format("status %d", code));
}

void rows_add_faults(struct page *page, const struct run *run)
{
    fault_list faults = run_faults(run);

    for (size_t i = 0; i < faults.count && i < SHOWN_FAULTS; i++) {
        const struct fault *fault = &faults.items[i];
        page_add(page, "fault", page_in_process(page, fault_text(fault), fault->process),
                 &fault->site->stack);
        if (fault_surfaced(fault))
            page_add(page, "", surfacing_text(fault), NULL);
        if (run->shortages.count && run->shortages.items[0].at == fault->fired->first_at)
            rows_add_holders(page, run, run->shortages.items);
    }
    if (faults.count > SHOWN_FAULTS)
        page_add(page, "fault",
                 format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")),
                 NULL);
}

const char *rows_cause_text(const struct evidence *evidence)
{
    const struct site *last = run_last_fault(evidence->run, NULL);
    uint64_t count = run_faults_fired(evidence->run);
    uint64_t cap = evidence->plan->memory.cap.bytes;
    const char *under = cap ? format(" under a cap of %s", format_cap(cap)) : "";

    if (evidence->plan->memory.changes.count)
        under = " under a changing cap";
    if (!last && count)
        return format("after %s that it armed itself%s", format_count(count, "fault"), under);
    if (!last)
        return *under ? format("with nothing refused%s", under) : "with no fault injected";

    bool is_allocation = last->class <= CLASS_PINNED || refusal_count(last->refusals);
    const char *noun = is_allocation ? "failed allocation" : "failed call";
    return format("after %s%s", count == 1 ? format("a %s", noun) : format_count(count, noun),
                  under);
}

void rows_add_accepted(struct page *page, const struct overview *overview)
{
    FOR_EACH (entry, overview->accepted) {
        if (entry->matches)
            page_add(page, "accepted",
                     format("%s: %s (%s)", entry->kind, format_count(entry->matches, "finding"),
                            entry->reason),
                     NULL);
        else if (!entry->is_shared)
            page_add(page, "unused", unused_text(entry->place, entry->reason), NULL);
    }
}

void rows_add_caveats(struct page *page, const struct overview *overview)
{
    FOR_EACH (doubt, overview->doubts)
        page_add(page, overview->result == RESULT_INCONCLUSIVE ? "because" : "also", *doubt, NULL);
    FOR_EACH (item, overview->unchecked)
        page_add(page, "unchecked", *item, NULL);
}

void rows_print_headline(const struct overview *overview, FILE *stream)
{
    const char *device = overview->backend == BACKEND_SIM ? "simulated device" : overview->device;

    if (starts_with(device, "NVIDIA "))
        device += strlen("NVIDIA ");
    fprintf(stream, "%-*s  %s%s%s\n", HEADLINE_WIDTH, one_line(overview->headline),
            device ? one_line(device) : "", device ? ", " : "",
            format_duration(overview->duration));
}
