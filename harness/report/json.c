#include "harness/report/json.h"

#include "common/calls/statuses.h"
#include "common/clock.h"
#include "common/sizes.h"
#include "harness/report/json_memory.h"
#include "harness/verdict/faults.h"
#include "harness/verdict/growth.h"

static void add_remarks(json_object *object, const char *key, const remark_list *remarks)
{
    json_object *array = add_array(object, key);

    FOR_EACH (remark, *remarks) {
        json_object *entry = append_object(array);

        add_text(entry, "kind", remark->kind);
        add_text(entry, "message", remark->message);
        add_number(entry, "bytes", remark->bytes);
        add_number(entry, "count", remark->count);
        add_number_if(entry, "bytes_per_iteration", remark->bytes_per_iteration,
                      remark->bytes_per_iteration);
        add_process(entry, remark->process);
        add_stack(entry, remark->stack);

        json_object *places = add_array(entry, "related");
        FOR_EACH (related, remark->related) {
            json_object *place = append_object(places);
            add_text(place, "role", related->role);
            add_process(place, related->process);
            add_stack(place, related->stack);
        }
    }
}

json_object *json_fill_site(json_object *entry, const struct process *process,
                            const struct site *site)
{
    add_text(entry, "call", site_call_name(site));
    add_text(entry, "driver_call", calls[site->call].name);
    add_text(entry, "class", class_names[site->class]);
    add_process(entry, process);
    add_text(entry, "library", site->stack.library);
    add_text(entry, "cache", site->stack.cache ? site->stack.cache->name : NULL);
    return entry;
}

/* A series has about as many runs as sites, so each lists only those that matter to it. */
static bool is_listed(const struct report *report, const struct site *site)
{
    bool matters = report->evidence.campaign != CAMPAIGN_SERIES || site_failures(site);

    FOR_EACH (finding, report->verdict.findings)
        matters |= finding->stack == &site->stack;
    return matters && site_makes_objects(site);
}

static void add_sites(json_object *object, const struct report *report)
{
    const struct run *run = report->evidence.run;
    json_object *array = add_array(object, "sites");

    FOR_EACH (process, run->processes) {
        FOR_EACH (item, process->sites) {
            const struct site *site = *item;
            if (!is_listed(report, site))
                continue;

            json_object *entry = json_fill_site(append_object(array), process, site);
            add_number(entry, "calls", site->calls);
            add_number(entry, "faults", site_failures(site));
            add_number(entry, "live_count", site->account.left.count);
            add_number(entry, "live_bytes", site->account.left.bytes);
            add_number(entry, "peak_bytes", site->account.peak_bytes);
            add_signed_if(entry, "bytes_per_iteration", bytes_per_iteration(process, &site->growth),
                          judged_iterations(process));
            add_stack(entry, &site->stack);
        }
    }
}

static void add_surfacing(json_object *entry, const struct fault *fault)
{
    const struct site *site = fault->site;
    const struct status *status = fault_surfaced_as(fault);

    add_text(entry, "library_call",
             site->enclosing == CALL_COUNT ? NULL : calls[site->enclosing].name);
    add_signed_if(entry, "library_status", site->surfacing.status, fault_surfaced(fault));
    add_text(entry, "library_error", status ? status->name : NULL);
}

static void add_faults(json_object *object, const struct run *run)
{
    json_object *array = add_array(object, "faults");
    fault_list faults = run_faults(run);

    FOR_EACH (fault, faults) {
        const struct site_faults *fired = fault->fired;
        const struct status *status = fault_status(fault);
        json_object *entry = json_fill_site(append_object(array), fault->process, fault->site);

        add_text(entry, "cause", fault_cause(fault));
        add_number_if(entry, "rule", fired->rule + 1, !fault_is_refusal(fault));
        add_text(entry, "error", status ? status->name : NULL);
        add_number(entry, "bytes", fired->size);
        add_number(entry, "count", fired->count);
        add_number(entry, "microseconds", beyond(fired->first_time, run->started_at) / MICROSECOND);
        add_surfacing(entry, fault);
        add_stack(entry, &fault->site->stack);
    }
}

static void add_rules(json_object *object, const struct plan *plan, const struct run *run)
{
    json_object *array = add_array(object, "rules");

    for (size_t i = 0; i < plan->rules.count; i++) {
        json_object *entry = append_object(array);

        add_text(entry, "id", plan->rules.items[i].id);
        add_number(entry, "matched", run->rules.items[i].matched);
        add_number(entry, "fired", run->rules.items[i].fired);
    }
}

/* Of a series, only the runs with a finding have these, or its report would be many times as long.
 */
static void add_details(json_object *object, const struct report *report)
{
    const struct run *run = report->evidence.run;
    bool is_wanted = report->evidence.campaign != CAMPAIGN_SERIES || report->verdict.findings.count;

    add_text(object, "stdout_tail", is_wanted ? output_tail(&run->out) : NULL);
    add_text(object, "stderr_tail", is_wanted ? output_tail(&run->err) : NULL);
    json_add_timeline(object, is_wanted ? run : NULL);
}

void json_fill_run(json_object *object, const struct report *report)
{
    const struct run *run = report->evidence.run;
    struct ending ending = run->ending;

    add_text(object, "verdict", result_names[report->verdict.result]);
    add_text(object, "outcome", outcome_names[report->verdict.outcome]);
    add_text(object, "outcome_detail", report->verdict.outcome_detail);
    add_number_if(object, "exit_code", (uint64_t)ending.code, ending.type == ENDED_BY_EXIT);
    add_number_if(object, "signal", (uint64_t)ending.code, ending.type == ENDED_BY_SIGNAL);
    add_number(object, "milliseconds", run->duration / MILLISECOND);
    add_number(object, "waited_milliseconds", run->waited / MILLISECOND);
    add_number(object, "faults_fired", run_faults_fired(run));
    add_number(object, "peak_bytes", run->peak_bytes);
    add_text(object, "replay_plan", report->replay_plan);
    add_text(object, "replay_command", report->replay_command);
    add_text(object, "stdout_log", run->out.log);
    add_text(object, "stderr_log", run->err.log);
    add_details(object, report);
    add_remarks(object, "findings", &report->verdict.findings);
    add_remarks(object, "notes", &report->verdict.notes);
    add_rules(object, report->evidence.plan, run);
    add_faults(object, run);
    json_add_memory(object, &report->evidence);
    add_sites(object, report);
}

bool json_names_several_processes(const member_list *entries)
{
    FOR_EACH (entry, *entries)
        if (!same(get_text(*entry, "process", NULL), get_text(entries->items[0], "process", NULL)))
            return true;
    return false;
}
