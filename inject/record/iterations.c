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
    struct amount totals[MEMORY_TYPES];
};

static void close_at_site(struct site_record *site, void *data)
{
    struct boundary *boundary = data;
    struct amount live = account_live(&site->account);
    struct amount *total =
        &boundary->totals[site->class == CLASS_PINNED ? MEMORY_PINNED : MEMORY_DEVICE];

    growth_sample(&site->growth, boundary->iteration, live);
    total->bytes += live.bytes;
}

/* Only the first of them can have seen a change. */
static void close_iterations(uint64_t count)
{
    struct state_process *process = session.process;
    struct boundary boundary = {.iteration = process->iterations + 1};
    struct journal_header *header = process->flags & PROCESS_USED_CUDA ? journal_open() : NULL;

    if (header) {
        sites_visit(close_at_site, &boundary);
        boundary.totals[MEMORY_HOST].bytes = host_resident_bytes();
        for (int type = 0; type < MEMORY_TYPES; type++)
            growth_sample(&header->totals[type], boundary.iteration, boundary.totals[type]);
        header->last_active_at = now();
    }
    process->iterations += count;
}

void iterations_end_one(void)
{
    if (session.process)
        close_iterations(1);
}

void iterations_follow_clock(void)
{
    const struct event *event = &session.run->plan.iteration;

    if (event->type != EVENT_TIME || !event->nanoseconds || !session.process ||
        !(session.process->flags & PROCESS_USED_CUDA))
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
