#include "harness/report/summary.h"

#include "harness/report/json.h"
#include "harness/report/rows.h"
#include "harness/symbols/stack_text.h"
#include "harness/verdict/message.h"

static struct page page_for(const struct run *run)
{
    return (struct page){.names_processes = run_cuda_processes(run) > 1};
}

static const char *fault_place_of(const struct remark *finding)
{
    const struct stack *stack = same(finding->kind, "outcome") ? finding->stack : NULL;

    if (finding->is_at_crash)
        stack = finding->related.count ? finding->related.items[0].stack : NULL;
    return stack ? stack_text(stack) : NULL;
}

const struct summary *summary_of(const struct report *report, json_object *extra)
{
    const struct evidence *evidence = &report->evidence;
    const struct verdict *verdict = &report->verdict;
    const struct run *run = evidence->run;
    struct summary *summary = NEW(struct summary);
    struct page page = page_for(run);

    add_flag(extra, "forked", run->forked);
    json_fill_run(extra, report);
    rows_add_faults(&page, run);
    *summary = (struct summary){
        .outcome = verdict->outcome,
        .forked = run->forked,
        .cut_short = run->cut_short,
        .wants_repeats = verdict->wants_repeats && verdict->findings.count,
        .way = verdict->adaptation.way,
        .announcement = verdict->adaptation.announcement,
        .results = verdict->adaptation.results,
        .faults_fired = run_faults_fired(run),
        .doubts = verdict->doubts,
        .unchecked = verdict->unchecked,
        .json = finish_object(extra, JSON_C_TO_STRING_PLAIN),
        .fault_rows = page.rows,
        .cause_text = rows_cause_text(evidence),
        .outcome_text = verdict_outcome_text(verdict),
        .message = verdict->outcome == OUTCOME_RECOVERED ? NULL : error_message(evidence),
        .replay_command = report->replay_command,
    };
    FOR_EACH (rule, run->rules)
        PUSH(summary->rules, *rule);
    FOR_EACH (entry, evidence->plan->accept)
        PUSH(summary->accepted, verdict_count_accepted(verdict, entry->node->place));
    FOR_EACH (finding, verdict->findings) {
        page = page_for(run);
        rows_add_remark(&page, finding);
        PUSH(summary->findings, (struct summary_finding){sign_of(evidence, verdict, finding),
                                                         page.rows, fault_place_of(finding)});
    }
    if (verdict->findings.count && !evidence->plan->shortage_lasts)
        summary->named = replay_name_faults(evidence);
    return summary;
}

const struct sign *summary_find(const struct summary *summary, const struct sign *sign)
{
    FOR_EACH (finding, summary->findings)
        if (sign_recurs(sign, &finding->sign))
            return &finding->sign;
    return NULL;
}
