#include "harness/verdict/finding_key.h"

#include "common/hash.h"
#include "harness/symbols/handler.h"
#include "harness/symbols/site_name.h"
#include "harness/util/int_map.h"
#include "harness/verdict/error_message.h"

/* It counts a run's failed calls under the hash of their outermost 1, 2, ... frames. */
typedef struct int_map failed_stacks;

static const char *hash_of(const char *name, const char *detail)
{
    return format_hash(format("%s\n%s", name, detail));
}

static number_list hash_callers(const text_list *frames)
{
    number_list hashes = {0};
    uint64_t hash = HASH_START;

    for (size_t i = frames->count; i-- > 0;)
        PUSH(hashes, hash = hash_words(hash, frames->items[i], strlen(frames->items[i])));
    return hashes;
}

/*
 * A function that mishandles a failure does so whoever called it. So the callers that a stack
 * shares with a failed call say nothing about the cause, and are left out. If the failed call is
 * on that very stack, no frame stands out as the handler, and all are kept.
 */
static const char *within_handler(const failed_stacks *failed, const struct stack *stack)
{
    text_list frames = stack_name(stack);
    number_list hashes = hash_callers(&frames);
    size_t callers = 0;

    /* Where the count falls, the stack of a failed call parts from this one. */
    for (size_t shared = 1; shared < hashes.count; shared++)
        if (int_map_get(failed, hashes.items[shared - 1]) >
            int_map_get(failed, hashes.items[shared]))
            callers = shared;
    frames.count -= callers;
    return join(&frames, "\n");
}

static const char *functions_of(const struct stack *stack)
{
    text_list names = stack ? site_name(stack, BY_FUNCTION) : (text_list){0};
    return join(&names, "\n");
}

/*
 * A check that aborts is one defect, however many calls it guards. If the check is a function, it
 * always aborts on one line. If it is a macro, it aborts on the line of each call that it guards,
 * or else on some other line but with the same message. Exceptions of one type that nothing catches
 * are one defect too, wherever they were thrown, since what they lack is one handler.
 */
static void key_abort(struct finding_key *key, const struct evidence *evidence,
                      const struct finding *finding)
{
    const char *message = message_without_numbers(error_message(evidence));
    const char *line = frame_place(finding->stack->frames.items);
    const char *uncaught = NULL;
    bool guards_the_call = false;

    FOR_EACH (failed, finding->related)
        FOR_EACH (frame, failed->stack->frames)
            guards_the_call |= frame->file && same(frame_place(frame), line);
    FOR_EACH (process, evidence->run->processes)
        if (&process->crash.stack == finding->stack && process->crash.is_uncaught)
            uncaught = terminating_exception(&evidence->run->err);
    key->site = hash_of(key->shrink, uncaught          ? uncaught
                                     : guards_the_call ? "the line of the call"
                                                       : line);
    key->cause = *message ? hash_of(key->shrink, message) : key->site;
}

/* Stands for the places at which the run's threads waited, in whatever order and number. */
static uint64_t hash_waits(const struct run *run)
{
    struct table seen = {0};
    uint64_t sum = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (wait, process->waits) {
            const char *place = stack_key(&wait->stack, false);

            sum += table_get(&seen, place) ? 0 : hash_words(HASH_START, place, strlen(place));
            table_set(&seen, place, &seen);
        }
    return sum;
}

/* Keys an outcome that has no stack of a crash. Its stack is that of the last call that failed. */
static void key_exit_or_hang(struct finding_key *key, const struct evidence *evidence,
                             enum outcome outcome, const struct finding *finding)
{
    const struct site *loop = run_looping_site(evidence->run);
    bool explains = outcome == OUTCOME_CLEAN_ERROR || outcome == OUTCOME_ABORT;
    const char *message = explains ? error_message(evidence) : NULL;

    /* A program that says why it stops often has one check for many calls. */
    key->cause = hash_of(key->shrink,
                         message ? message_without_numbers(message) : functions_of(finding->stack));
    key->site = loop ? hash_of(key->shrink, site_key(loop)) : key->cause;
    /*
     * A retry loop or a wait that cufault stopped early might have ended by itself. So it must be
     * confirmed on its own, even if another in the same function is known to hang.
     */
    if (evidence->run->cut_short && !loop)
        key->site = hash_of(key->cause, format("%" PRIx64, hash_waits(evidence->run)));
    if (evidence->run->cut_short)
        key->cause = key->site;
}

/*
 * A handler that leaves the program's state half changed gives a wrong result after one fault, and
 * an exception after another. Each of its leaks and loops, too, shows at many places.
 */
static void key_by_handler(struct finding_key *key, const struct finding *finding,
                           const char *title)
{
    bool spoils_state =
        finding->kind == FINDING_WRONG_OUTPUT || finding->kind == FINDING_WRONG_ERROR;

    key->site = key->cause = hash_of(spoils_state ? "state" : title, finding->handler->key);
}

static bool hung_after_start(const struct run *run)
{
    const struct site *fault = run_last_fault(run, NULL);

    return fault && fault->call == CALL_cuInit && !run->cut_short;
}

static struct finding_key key_of(const struct evidence *evidence, const failed_stacks *failed,
                                 enum outcome outcome, const struct finding *finding)
{
    const char *title = finding_title(finding->kind, outcome, finding->library);
    const struct stack *stack = finding->stack;
    bool is_hang = finding->kind == FINDING_OUTCOME && outcome == OUTCOME_HANG;
    struct finding_key key = {.shrink = hash_of(title, finding->check ? finding->check : "")};

    switch (finding_traits[finding->kind].key) {
    case KEY_BY_STACK:
        key.shrink = key.site = hash_of(title, stack ? stack_key(stack, false) : "");
        key.cause = stack ? hash_of(title, within_handler(failed, stack)) : key.site;
        break;
    case KEY_BY_FUNCTIONS:
        key.site = key.cause = hash_of(key.shrink, functions_of(stack));
        break;
    case KEY_BY_CHECK:
        key.site = key.cause = hash_of(key.shrink, finding->subject ? finding->subject : "");
        break;
    case KEY_BY_OUTCOME:
        if (!finding->is_at_crash) {
            key_exit_or_hang(&key, evidence, outcome, finding);
        } else if (outcome == OUTCOME_ABORT) {
            key_abort(&key, evidence, finding);
        } else {
            key.site = hash_of(key.shrink, stack_key(stack, false));
            key.cause = hash_of(key.shrink, within_handler(failed, stack));
        }
        break;
    }
    /* A program that takes no notice of a sticky error does so wherever the error first shows. */
    if (run_met_sticky_error(evidence->run) && (finding->kind == FINDING_WRONG_OUTPUT || is_hang))
        key.site = key.cause = hash_of(title, "sticky");
    /* A failed start of the driver lasts too, so a loop that retries any error meets both. */
    if (is_hang && hung_after_start(evidence->run))
        key.site = hash_of(title, "sticky");
    /* Faults that lead to the very same wrong value have taken one path. */
    if (finding->kind == FINDING_WRONG_OUTPUT && finding->subject)
        key.site = hash_of(title, finding->subject);
    if (finding->handler)
        key_by_handler(&key, finding, title);
    return key;
}

const struct finding_key *finding_keys(const struct evidence *evidence,
                                       const struct verdict *verdict)
{
    struct finding_key *keys = allocate(verdict->findings.count * sizeof *keys);
    fault_list faults = run_faults(evidence->run);
    failed_stacks failed = {0};

    FOR_EACH (fault, faults) {
        text_list frames = stack_name(&fault->site->stack);
        number_list hashes = hash_callers(&frames);

        FOR_EACH (hash, hashes)
            ++*int_map_at(&failed, *hash);
    }
    for (size_t i = 0; i < verdict->findings.count; i++)
        keys[i] = key_of(evidence, &failed, verdict->outcome, &verdict->findings.items[i]);
    int_map_free(&failed);
    return keys;
}

bool finding_key_recurs(const struct finding_key *key, const struct finding_key *again)
{
    return same(key->shrink, again->shrink) || same(key->cause, again->cause);
}
