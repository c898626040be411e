#include "inject/rules/plan_events.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "common/rare.h"
#include "inject/ledger/site_totals.h"
#include "inject/stack/sites.h"
#include "inject/state/harness_queries.h"
#include "inject/state/journal.h"
#include "inject/state/process_state.h"
#include "inject/state/session.h"

struct boundary {
    uint64_t iteration;
    struct growth_sample totals[MEMORY_TYPES];
};

static void close_at_site(struct site_record *site, void *data)
{
    struct boundary *boundary = data;
    struct growth_sample sample = {totals_live(&site->totals), site->calls,
                                   site->faults.count + site->arming.faults + site->real_failures +
                                       refusal_count(site->refusals),
                                   !kinds[calls[site->call].kind].is_memory};

    growth_sample(&site->growth, boundary->iteration, sample);
    boundary->totals[memory_type_of(site->class)].live.bytes += sample.live.bytes;
}

/* Ends `count` iterations. Only the first of them can have seen a change. */
RARE static void close_iterations(uint64_t count)
{
    struct boundary boundary = {.iteration = session.process->iterations + 1};
    struct journal_header *header = journal_open();

    sites_visit(close_at_site, &boundary);
    boundary.totals[MEMORY_HOST].live.bytes = host_resident_bytes();
    for (int type = 0; type < MEMORY_TYPES; type++)
        growth_sample(&header->totals[type], boundary.iteration, boundary.totals[type]);
    header->last_active_at = now();
    session.process->iterations += count;
}

/* Iterations count from a process's first CUDA call. */
static bool has_begun(void)
{
    return session.process && (session.process->flags & PROCESS_USED_CUDA);
}

/* Each change of the cap comes once, for all processes. */
RARE static void change_caps(uint64_t due)
{
    uint64_t time = now();

    for (int i = 0; i < MAX_CHANGES; i++)
        if (due >> i & 1)
            atomic_compare_exchange_strong(&session.run->changed_at[i], &(uint64_t){0}, time);
    harness_ask_to_occupy();
}

/* A mark, a call or the call's fault may have made these due. */
static void do_what_is_due(struct triggers *triggers)
{
    ASSERT_LOCKED();
    if (triggers->changes_due)
        change_caps(triggers->changes_due);
    if (triggers->iteration_ended && has_begun())
        close_iterations(1);
    triggers->changes_due = 0;
    triggers->iteration_ended = false;
}

void plan_events_on_mark(const char *name)
{
    this_process.has_marked = true;
    triggers_on_mark(&this_process.triggers, name);
    do_what_is_due(&this_process.triggers);
}

void plan_events_on_call(enum call_id call)
{
    if (call_set_has(&session.run->plan.awaited, call))
        triggers_on_call(&this_process.triggers, call);
    do_what_is_due(&this_process.triggers);
}

void plan_events_follow_clock(void)
{
    const struct plan_event *event = &session.run->plan.iteration;

    if (event->type != EVENT_TIME || !event->nanoseconds || !has_begun())
        return;

    uint64_t time = now();
    if (!this_process.iteration_ends_at)
        this_process.iteration_ends_at = time + event->nanoseconds;
    if (time < this_process.iteration_ends_at)
        return;

    uint64_t count = (time - this_process.iteration_ends_at) / event->nanoseconds + 1;
    this_process.iteration_ends_at += count * event->nanoseconds;
    close_iterations(count);
}
