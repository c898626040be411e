/* The reasons for which a run with no finding is still not a pass. */
#include "harness/verdict/checks.h"

enum {
    NAMED_PROCESSES = 8
};

static const char *unimplemented_text(const text_list *names)
{
    /* The real runtime asks for this undocumented table before anything else. */
    if (list_has(names, "cuGetExportTable"))
        return "the program or a library has the static CUDA runtime, which the simulated device "
               "cannot serve (cuGetExportTable): link with -cudart shared, or use a GPU";
    return format("the simulated device does not implement %s", join(names, ", "));
}

/* A program that only asks NVML is worth a verdict where NVML is the point. */
static bool is_about_nvml(const struct plan *plan)
{
    FOR_EACH (rule, plan->rules)
        if (selector_apis(&rule->selector) >> API_NVML & 1)
            return true;
    return plan->profile;
}

bool check_observed(const struct plan *plan, const struct run *run, text_list *doubts)
{
    size_t before = doubts->count;

    if (run->unimplemented.count)
        PUSH(*doubts, unimplemented_text(&run->unimplemented));
    else if (run->input_lost)
        PUSH(*doubts, "standard input is too long to repeat for each run: redirect it from a file");
    else if (!run->processes.count)
        PUSH(*doubts, "cufault could not enter the program: it is statically linked, setuid or "
                      "32-bit, or the loader could not start it");
    else if (!run_cuda_processes(run) && !(run->gaps & GAP_RECORDS) &&
             !(run->used_nvml && is_about_nvml(plan)))
        PUSH(*doubts, "no CUDA call was seen: the program made none, found no driver, or ran CUDA "
                      "in a child that lost LD_PRELOAD or " STATE_VARIABLE);
    return doubts->count == before;
}

/* In a campaign of many runs, some are meant to stop the program before it gets that far. */
void add_doubt(const struct evidence *evidence, struct verdict *verdict, const char *doubt)
{
    bool stopped = verdict->outcome != OUTCOME_RECOVERED;

    if (stopped && evidence->campaign == CAMPAIGN_SQUEEZE && run_refusals(evidence->run))
        add_once(&verdict->unchecked,
                 "the rest of the plan, under caps that stopped the program early");
    else if (stopped && evidence->campaign == CAMPAIGN_SERIES && run_faults_fired(evidence->run))
        add_once(&verdict->unchecked, "the rest of the plan, in runs that a fault stopped early");
    else
        PUSH(verdict->doubts, doubt);
}

unsigned evidence_gaps(const struct evidence *evidence)
{
    return (evidence->baseline ? evidence->baseline->gaps : 0) |
           (evidence->run ? evidence->run->gaps : 0);
}

static uint64_t calls_selected(const struct rule *rule, const struct run *run)
{
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (selector_has(&rule->selector, (*site)->call, (*site)->class))
                count += (*site)->calls;
    return count;
}

static const char *processes_seen(const struct run *run)
{
    text_list labels = {0};

    FOR_EACH (process, run->processes)
        if (process->used_cuda && labels.count <= NAMED_PROCESSES)
            PUSH(labels, labels.count < NAMED_PROCESSES ? process_label(process) : "...");
    return format("; CUDA was used by %s", join(&labels, ", "));
}

static const char *advice_on_linking(const struct rule *rule, const struct run *run)
{
    unsigned apis = selector_apis(&rule->selector);

    for (enum api api = 0; api < API_COUNT; api++)
        if (apis >> api & 1 && api_is_library(api) && !run_saw_api(run, api))
            return format(
                " that cufault saw. If %s is linked statically, only faults inside it are "
                "possible: use 'call: alloc' with 'inside'",
                api_names[api]);
    return "";
}

static const char *why_silent(const struct rule *rule, const struct rule_counts *counts,
                              const struct run *run)
{
    const char *names = join(&rule->call_names, " or ");
    const char *matched = format_count(counts->matched, "call");
    uint64_t selected = calls_selected(rule, run);

    if (counts->shadowed)
        return "an earlier rule failed each call that it would have";
    if (!selected)
        return format("the program made no %s call%s", names, advice_on_linking(rule, run));
    if (!counts->matched)
        return format("the program made %s, and none passed its filters%s",
                      format_count(selected, format("%s call", names)),
                      rule->process || rule->rank != NO_RANK ? processes_seen(run) : "");
    if (!rule->spans.count)
        return format("%s matched, and chance spared all; raise 'probability' or change the seed",
                      matched);
    return format("%s matched%s, and it starts at call %" PRIu64, matched,
                  run_cuda_processes(run) > 1 ? " over all processes, each counting for itself"
                                              : "",
                  rule->spans.items[0].first);
}

static bool checks_without_faults(const struct expect *expect)
{
    return expect->leaks == LEAKS_STRICT || expect->max_peak != UINT64_MAX ||
           expect->stdout_patterns.count || expect->stderr_patterns.count;
}

void check_rules_fired(const struct evidence *evidence, struct verdict *verdict)
{
    const struct plan *plan = evidence->plan;

    if (evidence->campaign == CAMPAIGN_SERIES)
        return;
    for (size_t i = 0; i < plan->rules.count; i++) {
        const struct rule_counts *counts = &evidence->run->rules.items[i];
        if (!counts->fired &&
            !(plan->rules.items[i].is_optional && run_faults_fired(evidence->run)))
            add_doubt(evidence, verdict,
                      format("%s never fired: %s", plan_name_rule(plan, i),
                             why_silent(&plan->rules.items[i], counts, evidence->run)));
    }
    if (plan->rules.count || memory_is_limited(&plan->memory) || plan->profile ||
        run_armed_faults(evidence->run))
        return;
    if (plan->iteration_text || checks_without_faults(&plan->expect))
        PUSH(verdict->unchecked, "recovery, because the plan has no faults");
    else
        PUSH(verdict->doubts, "the plan has no faults, so nothing was tested");
}
