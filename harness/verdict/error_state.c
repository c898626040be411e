/*
 * Judges the errors that a failure leaves behind in CUDA: the runtime's last error, which a later
 * read may take for a new failure, and a sticky error, which fails every later call.
 */
#include "harness/verdict/checks.h"

static uint64_t calls_at(const struct run *run, const struct site *wanted)
{
    const char *key = site_key(wanted);
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->call == wanted->call && same(site_key(*site), key))
                count += (*site)->calls;
    return count;
}

static bool used_what_failed(const struct process *process, const struct site *failed_at)
{
    FOR_EACH (misuse, process->misuses)
        if (misuse->type == MISUSE_USE_AFTER_FAILURE && misuse->made_at == failed_at)
            return true;
    return false;
}

/*
 * True if the program retried the failed call before it read the error. The next allocation may not
 * be a retry: a program that only checks the last error also goes on allocating, and is right to be
 * told of the failure. So that call counts as a retry only if the baseline does not make it.
 */
static bool was_retried(const struct evidence *evidence, const struct stale_read *read)
{
    bool looks_like_one = read->next_at == read->failed_at && (read->flags & STALE_ADAPTED);

    if (!read->next_at || !evidence->baseline)
        return looks_like_one;

    uint64_t made = calls_at(evidence->run, read->next_at);
    uint64_t usual = calls_at(evidence->baseline, read->next_at);
    /* A program that stopped early makes fewer calls, even with a retry. */
    return made > usual || (made < usual && looks_like_one);
}

static bool was_handled(const struct evidence *evidence, const struct process *process,
                        const struct stale_read *read)
{
    /* The fallback for pinned memory is malloc(), or doing without. */
    bool did_without = read->failed_at->class == CLASS_PINNED && (read->flags & STALE_LAUNCHED);

    return !used_what_failed(process, read->failed_at) &&
           (did_without || was_retried(evidence, read));
}

/*
 * True if the program acted on the error that it read. It may not have, because cudaGetLastError()
 * is also the way to clear the error. Any call of the runtime may try again to make its context, so
 * a program that only cleans up and gives up has not handled that.
 */
static bool was_believed(const struct evidence *evidence, const struct process *process,
                         const struct stale_read *read, enum outcome outcome)
{
    bool failed_later = site_extremes(run_last_fault(evidence->run, process)).last_at > read->at;

    return (read->flags & STALE_LAUNCHED) || calls[read->site->call].effect == EFFECT_PEEK_ERROR ||
           (outcome != OUTCOME_RECOVERED && !failed_later && read->failed_at->class != CLASS_INIT);
}

static struct finding finding_for(const struct process *process, const struct stale_read *read,
                                  const char *ending)
{
    const struct status *status = status_by_code(API_DRIVER, read->status);
    struct finding finding = {
        .kind = FINDING_STALE_ERROR,
        .message = format("%s%s gave the \"%s\" of an earlier %s%s", calls[read->site->call].name,
                          read->flags & STALE_LAUNCHED ? " after a launch" : "",
                          status ? status->text : "error", site_call_name(read->failed_at), ending),
        .count = read->count,
        .stack = &read->site->stack,
        .process = process,
    };

    PUSH(finding.related, (struct related){"failed", &read->failed_at->stack, NULL});
    return finding;
}

/* A stripped program's runtime has no names. */
static bool has_static_runtime(const struct site *site)
{
    const struct stack *stack = &site->stack;
    bool unnamed = stack->native.count && !stack->native.items[0].function;

    return *calls[site->call].runtime_names && !stack->library && !stack->through_shared_runtime &&
           (stack->runtime_frames || unnamed);
}

void check_last_error(const struct evidence *evidence, struct verdict *verdict)
{
    fault_list faults = run_faults(evidence->run);
    struct table seen = {0};

    FOR_EACH (process, evidence->run->processes) {
        FOR_EACH (read, process->stale_reads) {
            const char *key = format("%s\n%s", site_key(read->site), site_key(read->failed_at));
            bool handled = was_handled(evidence, process, read);

            if (handled && was_believed(evidence, process, read, verdict->outcome))
                findings_merge(&seen, &verdict->findings, key,
                               finding_for(process, read, " that was handled"));
            else if (handled)
                findings_merge(&seen, &verdict->notes, key,
                               finding_for(process, read, "; harmless if it only clears it"));
            else if ((read->flags & STALE_LAUNCHED) && read->failed_at->class != CLASS_LAUNCH)
                findings_merge(&seen, &verdict->notes, key,
                               finding_for(process, read, "; no retry was seen"));
        }
    }
    FOR_EACH (fault, faults)
        if (has_static_runtime(fault->site))
            add_once(&verdict->unchecked,
                     "stale errors, because the CUDA runtime is linked statically");
}

void note_sticky_errors(const struct evidence *evidence, struct verdict *verdict)
{
    FOR_EACH (process, evidence->run->processes) {
        const struct status *status = status_by_code(API_DRIVER, process->sticky_status);

        if (!status)
            continue;
        PUSH(verdict->notes,
             (struct finding){
                 .kind = NOTE_STICKY,
                 .message = format("%s, and failed %s",
                                   evidence->run->lost_a_device
                                       ? "the device was lost"
                                       : format("%s poisoned the context", status->name),
                                   format_count(process->sticky_failures, "later call")),
                 .count = process->sticky_failures,
                 .process = process,
             });
        if (process->outlived_sticky_error)
            add_once(&verdict->unchecked, "whether a reset cures a real sticky error: a real "
                                          "driver may refuse the process any new context");
    }
}
