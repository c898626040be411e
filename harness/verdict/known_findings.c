/* Turns the findings that the plan accepts into notes. */
#include <fnmatch.h>

#include "harness/symbols/site_name.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/error_message.h"

/*
 * A finding with no stack counts as inside the last call that failed. A crash counts as inside both
 * its own stack and that of the failed call.
 */
static bool is_inside(const struct acceptance *acceptance, const struct evidence *evidence,
                      const struct finding *finding)
{
    const struct site *fault = run_last_fault(evidence->run, NULL);
    const struct stack *stack = finding->stack || !fault ? finding->stack : &fault->stack;
    const struct stack *failed =
        finding->is_at_crash && finding->related.count ? finding->related.items[0].stack : NULL;

    FOR_EACH (function, acceptance->inside)
        if ((stack && stack_is_inside(stack, *function)) ||
            (failed && stack_is_inside(failed, *function)))
            return true;
    return !acceptance->inside.count;
}

static bool has_message(const struct acceptance *acceptance, const struct evidence *evidence,
                        const struct finding *finding)
{
    bool is_outcome = acceptance->messages.count && finding->kind == FINDING_OUTCOME;
    const char *programs = is_outcome ? error_message(evidence) : NULL;

    FOR_EACH (pattern, acceptance->messages)
        if (!pattern_matches(pattern, finding->message) &&
            !(programs && pattern_matches(pattern, programs)))
            return false;
    return true;
}

static bool is_named(const struct process *process, const char *glob)
{
    return fnmatch(glob, process->name, 0) == 0 || fnmatch(glob, process->alias, 0) == 0;
}

/* A finding about the whole run belongs to the processes that met a fault. */
static bool is_in_process(const struct acceptance *acceptance, const struct run *run,
                          const struct finding *finding)
{
    if (!acceptance->process)
        return true;
    FOR_EACH (process, run->processes)
        if (!finding->process && run_last_fault(run, process) &&
            is_named(process, acceptance->process))
            return true;
    return finding->process && is_named(finding->process, acceptance->process);
}

static const struct acceptance *find(const struct evidence *evidence, enum outcome outcome,
                                     const struct finding *finding)
{
    FOR_EACH (acceptance, evidence->plan->accept)
        if (acceptance->kind == finding->kind && finding->bytes <= acceptance->max_bytes &&
            (!acceptance->outcomes || acceptance->outcomes >> outcome & 1) &&
            is_in_process(acceptance, evidence->run, finding) &&
            is_inside(acceptance, evidence, finding) && has_message(acceptance, evidence, finding))
            return acceptance;
    return NULL;
}

/*
 * Only the process with the worst outcome has an `outcome` finding. Once that is accepted, the
 * worst process that is not accepted takes its place. A process that exits with an error but met no
 * fault is passed over, because its exit probably follows from the accepted one.
 */
static void judge_other_processes(const struct evidence *evidence, struct verdict *verdict)
{
    enum outcome worst = OUTCOME_RECOVERED;
    struct finding found = {0};

    FOR_EACH (process, evidence->run->processes) {
        enum outcome outcome = process_outcome(evidence, process);

        if (outcome <= worst || evidence->plan->expect.outcomes[outcome] ||
            (outcome == OUTCOME_CLEAN_ERROR && !run_last_fault(evidence->run, process)))
            continue;

        struct finding finding =
            outcome_finding(evidence, outcome, process_detail(process), process);
        if (!find(evidence, outcome, &finding)) {
            worst = outcome;
            found = finding;
        }
    }
    if (!found.process)
        return;
    verdict->outcome = worst;
    verdict->outcome_detail = process_detail(found.process);
    PUSH(verdict->findings, found);
}

/* Only a single run can tell that an entry is unused. A longer campaign tells at its end. */
static void note_unused(const struct evidence *evidence, struct verdict *verdict)
{
    FOR_EACH (acceptance, evidence->plan->accept)
        if (evidence->campaign == CAMPAIGN_SINGLE && !acceptance->is_shared &&
            !verdict_count_accepted(verdict, acceptance->node->place))
            PUSH(verdict->notes,
                 (struct finding){
                     .kind = NOTE_UNUSED,
                     .message = unused_text(acceptance->node->place, acceptance->reason),
                 });
}

void accept_findings(const struct evidence *evidence, struct verdict *verdict)
{
    finding_list findings = verdict->findings;
    bool outcome_is_accepted = false;

    verdict->findings = (finding_list){0};
    FOR_EACH (finding, findings) {
        finding->acceptance = find(evidence, verdict->outcome, finding);
        if (!finding->acceptance) {
            PUSH(verdict->findings, *finding);
            continue;
        }
        finding->message = format("%s: %s (%s)", finding_traits[finding->kind].name,
                                  finding->message, finding->acceptance->reason);
        outcome_is_accepted |= finding->kind == FINDING_OUTCOME;
        finding->kind = NOTE_ACCEPTED;
        PUSH(verdict->notes, *finding);
    }
    if (outcome_is_accepted)
        judge_other_processes(evidence, verdict);
    note_unused(evidence, verdict);
}
