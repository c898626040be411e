#include "harness/verdict/profile.h"

#include "common/sizes.h"
#include "harness/verdict/memory_breakdown.h"

/* What a program frees as it ends, having kept it for most of its life, was no transient. */
static bool was_transient(const struct process *process, const struct site_totals *totals)
{
    return process->last_active_at > totals->trough_at ||
           2 * (totals->trough_at - totals->peak_at) <
               sub_sat(totals->trough_at, process->first_active_at);
}

struct transient largest_transient(const struct run *run)
{
    struct transient largest = {0};

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            const struct site_totals *totals = &(*site)->totals;
            uint64_t bytes = sub_sat(totals->peak_bytes, totals->trough_bytes);

            if (totals->fall_bytes > largest.bytes)
                largest = (struct transient){process, *site, totals->fall_bytes, totals->fall_time};
            if (bytes > largest.bytes && was_transient(process, totals))
                largest = (struct transient){process, *site, bytes,
                                             sub_sat(totals->trough_at, totals->peak_at)};
        }
    }
    return largest;
}

struct exit_balance balance_at_exit(const struct run *run, enum call_class class)
{
    struct exit_balance balance = {0};
    holder_list holders = {0};

    FOR_EACH (process, run->processes) {
        size_t first = holders.count;

        FOR_EACH (site, process->sites) {
            /* This includes what the runtime's teardown reclaimed. */
            struct site_totals left = {.left = (*site)->totals.left,
                                       .holds_tensors = (*site)->totals.holds_tensors,
                                       .idle_bytes = (*site)->totals.idle_bytes};
            if (((*site)->class == CLASS_PINNED) == (class == CLASS_PINNED))
                breakdown_add_site(&holders, process->index, (*site)->call, &(*site)->stack, &left);
        }
        breakdown_take_out_tensors(&holders, first);
    }
    FOR_EACH (holder, holders) {
        if (holder->type == HOLDER_LIVE || holder->type == HOLDER_TENSORS)
            balance.live += holder->bytes;
        else if (holder->type == HOLDER_LIBRARY)
            balance.libraries += holder->bytes;
        else
            balance.caches += holder->bytes;
    }
    return balance;
}

bool host_growth_is_known(const struct process *process)
{
    return judged_iterations(process) && process->totals[MEMORY_HOST].warm.bytes;
}

uint64_t host_warm_up(const struct process *process)
{
    return sub_sat(process->totals[MEMORY_HOST].warm.bytes,
                   process->host.before_cuda + process->host.start_up);
}

static const char *host_growth_text(const struct process *process)
{
    const struct growth *growth = &process->totals[MEMORY_HOST];
    int64_t rate = bytes_per_iteration(process, growth);

    if (!host_growth_is_known(process))
        return process->host.at_exit ? format("; %s at exit", format_size(process->host.at_exit))
                                     : "";

    const char *warm_up =
        format("; %s more in the first two iterations", format_size(host_warm_up(process)));
    if (rate <= 0)
        return format("%s; then no growth", warm_up);
    return format("%s; then growth of %s per iteration, in %" PRIu64 " of %" PRIu64, warm_up,
                  format_size((uint64_t)rate), growth->rises, judged_iterations(process));
}

static void note_host(const struct process *process, struct verdict *verdict)
{
    PUSH(verdict->notes,
         (struct finding){
             .kind = NOTE_HOST,
             .message = format("%s resident before CUDA; a one-time %s to start it%s",
                               format_size(process->host.before_cuda),
                               format_size(process->host.start_up), host_growth_text(process)),
             .bytes = process->host.start_up,
             .process = process,
         });
}

void note_profile(const struct evidence *evidence, struct verdict *verdict)
{
    const struct plan *plan = evidence->plan;
    struct transient transient = largest_transient(evidence->run);

    if (plan->profile && transient.site)
        PUSH(verdict->notes, (struct finding){
                                 .kind = NOTE_TRANSIENT,
                                 .message = format("%s for %s", format_size(transient.bytes),
                                                   format_duration(transient.lifetime)),
                                 .bytes = transient.bytes,
                                 .count = 1,
                                 .stack = &transient.site->stack,
                                 .process = transient.process,
                             });
    if (plan->profile || plan->iteration_text)
        FOR_EACH (process, evidence->run->processes)
            if (process->used_cuda && process->host.before_cuda)
                note_host(process, verdict);
}
