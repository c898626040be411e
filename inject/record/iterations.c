#include "inject/record/iterations.h"

#include "common/clock.h"
#include "inject/model/growth.h"
#include "inject/record/host.h"
#include "inject/record/journal.h"
#include "inject/record/session.h"
#include "inject/record/sites.h"

static uint64_t period_end; /* of a timed iteration; 0 until the first CUDA call */

struct boundary {
    uint64_t iteration;
    struct growth_sample totals[MEMORY_TYPES];
};

static void close_at_site(struct site_record *site, void *data)
{
    struct boundary *boundary = data;
    struct growth_sample sample = {account_live(&site->account), site->calls,
                                   site->faults.count + site->arming.faults + site->real_failures +
                                       refusal_count(site->refusals),
                                   !kinds[calls[site->call].kind].is_memory};

    growth_sample(&site->growth, boundary->iteration, sample);
    boundary->totals[site->class == CLASS_PINNED ? MEMORY_PINNED : MEMORY_DEVICE].live.bytes +=
        sample.live.bytes;
}

/* Only the first of them can have seen a change. */
static void close_iterations(uint64_t count)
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

void iterations_end_one(void)
{
    if (has_begun())
        close_iterations(1);
}

void iterations_follow_clock(void)
{
    const struct event *event = &session.run->plan.iteration;

    if (event->type != EVENT_TIME || !event->nanoseconds || !has_begun())
        return;

    uint64_t time = now();
    if (!period_end)
        period_end = time + event->nanoseconds;
    if (time < period_end)
        return;

    uint64_t count = (time - period_end) / event->nanoseconds + 1;
    period_end += count * event->nanoseconds;
    close_iterations(count);
}

void iterations_forget(void)
{
    period_end = 0;
}
