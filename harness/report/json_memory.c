#include "harness/report/json_memory.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/verdict/growth.h"
#include "harness/verdict/history.h"
#include "harness/verdict/portions.h"
#include "harness/verdict/profile.h"

static void add_size(json_object *object, const char *key, uint64_t bytes)
{
    add_number_if(object, key, bytes, bytes != 0);
}

static void add_shortages(json_object *object, const struct run *run)
{
    json_object *array = add_array(object, "refusals");

    FOR_EACH (shortage, run->shortages) {
        json_object *entry = append_object(array);

        add_text(entry, "call", site_call_name(shortage->site));
        add_process(entry, run_process(run, shortage->process));
        add_number(entry, "bytes", shortage->size);
        add_number(entry, "free_bytes", shortage->room);
        add_size(entry, "cap_bytes", shortage->cap);
        add_stack(entry, &shortage->site->stack);

        json_object *holders = add_array(entry, "holders");
        FOR_EACH (portion, shortage->portions) {
            json_object *holder = append_object(holders);

            add_text(holder, "kind", portion_type_names[portion->type]);
            add_text(holder, "owner", portion->owner);
            add_process(holder, run_process(run, portion->process));
            add_number(holder, "bytes", portion->bytes);
            add_stack(holder, portion->stack);
        }
    }
}

static void add_balance(json_object *object, const char *key, struct exit_balance balance,
                        uint64_t peak)
{
    json_object *entry = add_object_if(object, key, true);

    add_number(entry, "charged_peak_bytes", peak);
    add_number(entry, "live_bytes", balance.live);
    add_number(entry, "cache_bytes", balance.caches);
    add_number(entry, "library_bytes", balance.libraries);
}

static void add_transient(json_object *object, struct transient transient)
{
    json_object *entry = add_object_if(object, "largest_transient", transient.site != NULL);

    if (!entry)
        return;
    add_number(entry, "bytes", transient.bytes);
    add_number(entry, "milliseconds", transient.lifetime / MILLISECOND);
    add_process(entry, transient.process);
    add_stack(entry, &transient.site->stack);
}

static void add_hosts(json_object *object, const struct run *run)
{
    json_object *array = add_array(object, "host_memory");

    FOR_EACH (process, run->processes) {
        if (!process->used_cuda)
            continue;

        json_object *entry = append_object(array);
        bool known = host_growth_is_known(process);
        add_process(entry, process);
        add_number(entry, "iterations", process->iterations);
        add_size(entry, "before_cuda_bytes", process->host.before_cuda);
        add_number_if(entry, "one_time_bytes", process->host.start_up, process->host.before_cuda);
        add_number_if(entry, "warm_up_bytes", host_warm_up(process), known);
        add_signed_if(entry, "bytes_per_iteration",
                      bytes_per_iteration(process, &process->totals[MEMORY_HOST]), known);
        add_size(entry, "at_exit_bytes", process->host.at_exit);
    }
}

void json_add_memory(json_object *run, const struct evidence *evidence)
{
    const struct run *seen = evidence->run;

    add_size(run, "cap_bytes", evidence->plan->memory.cap.bytes);
    add_shortages(run, seen);
    add_balance(run, "device_memory", balance_at_exit(seen, CLASS_ALLOC), seen->charged_peak);
    add_balance(run, "pinned_memory", balance_at_exit(seen, CLASS_PINNED), seen->pinned_peak);
    add_hosts(run, seen);
    add_transient(run, largest_transient(seen));
}

static json_object *append_moment(json_object *array, const struct run *run, uint64_t at)
{
    json_object *entry = append_object(array);

    add_number(entry, "microseconds", beyond(at, run->started_at) / MICROSECOND);
    return entry;
}

void json_add_timeline(json_object *object, const struct run *run)
{
    json_object *timeline = add_object_if(object, "timeline", run != NULL);

    if (!run)
        return;

    level_list kept = timeline_levels(run->timeline);
    json_object *levels = add_array(timeline, "levels");
    json_object *faults = add_array(timeline, "faults");
    json_object *caps = add_array(timeline, "caps");
    FOR_EACH (level, kept) {
        json_object *entry = append_moment(levels, run, level->at);

        add_number(entry, "in_use", level->in_use);
        add_number(entry, "cached", level->cached);
        add_number(entry, "overhead", level->overhead);
    }
    for (const struct timeline_slot *slot = run->timeline->slots;
         slot < run->timeline->slots + run->timeline->count; slot++)
        if (slot->faults)
            add_number(append_moment(faults, run, slot->first_fault_at), "count", slot->faults);
    FOR_EACH (step, run->caps)
        add_number(append_moment(caps, run, step->at), "bytes",
                   step->cap * most(run->cards.count, 1));
}

void json_add_squeeze(json_object *root, const struct squeeze *squeeze)
{
    json_object *object = add_object_if(root, "squeeze", true);

    add_size(object, "smallest_passing_cap", squeeze->ranges.smallest_pass);
    add_size(object, "smallest_safe_cap", squeeze->ranges.smallest_safe);

    json_object *array = add_array(object, "ranges");
    FOR_EACH (range, squeeze->ranges.list) {
        const struct step *step = &squeeze->steps.items[range->first];
        json_object *entry = append_object(array);

        add_number(entry, "from", step->cap);
        add_number(entry, "to", squeeze->steps.items[range->last].cap);
        add_text(entry, "outcome", outcome_names[step->verdict->outcome]);
        add_text(entry, "verdict", result_names[step->verdict->result]);
        add_text(entry, "message", step->message);
        add_number(entry, "first_run", range->first);
        add_number(entry, "runs", range->last - range->first + 1);
        add_flag(entry, "above_a_pass", range->above_a_pass);
    }
}
