#include "harness/verdict/signs.h"

#include <string.h>

#include "harness/symbols/site_name.h"
#include "harness/verdict/faults.h"
#include "harness/verdict/message.h"

static const char *const mildest_first[] = {
    "recovered",    "expectation", "clean-error", "stale-error", "leak",
    "wrong-output", "misuse",      "abort",       "hang",        "crash"};

static const char *key(const char *name, const char *detail)
{
    return format_hash(format("%s\n%s", name, detail));
}

static size_t shared_callers(const text_list *one, const text_list *other)
{
    size_t count = 0;

    while (count < one->count && count < other->count &&
           same(one->items[one->count - 1 - count], other->items[other->count - 1 - count]))
        count++;
    return count;
}

/*
 * A function that mishandles a failure does so whoever called it. So the callers that a place
 * shares with a failed call say nothing about its cause. Where the two are one, no function stands
 * out.
 */
static const char *within_handler(const struct run *run, const struct stack *stack)
{
    text_list frames = stack_name(stack);
    fault_list faults = run_faults(run);
    size_t callers = 0;

    FOR_EACH (fault, faults) {
        text_list failed = stack_name(&fault->site->stack);
        size_t shared = shared_callers(&frames, &failed);

        if (shared < frames.count && shared > callers)
            callers = shared;
    }
    frames.count -= callers;
    return join(&frames, "\n");
}

static const char *functions_of(const struct stack *stack)
{
    text_list names = stack ? site_name(stack, BY_FUNCTION) : (text_list){0};
    return join(&names, "\n");
}

/* A program that says why it stops has one check for many calls. */
static const char *outcome_cause(const struct evidence *evidence, const struct verdict *verdict,
                                 const struct remark *finding)
{
    bool explains = verdict->outcome == OUTCOME_CLEAN_ERROR || verdict->outcome == OUTCOME_ABORT;
    const char *message = explains ? error_message(evidence) : NULL;

    return message ? message_without_numbers(message) : functions_of(finding->stack);
}

/*
 * A check that aborts is one defect, however many calls it guards. A function does so on one line.
 * A macro does so on the line of each call, or on another line with the same message.
 */
static void key_abort(struct sign *sign, const struct evidence *evidence,
                      const struct remark *finding)
{
    const char *message = message_without_numbers(error_message(evidence));
    const char *line = frame_place(finding->stack->frames.items);
    bool guards_the_call = false;

    FOR_EACH (failed, finding->related)
        FOR_EACH (frame, failed->stack->frames)
            guards_the_call |= frame->file && same(frame_place(frame), line);
    sign->place = key(sign->sort, guards_the_call ? "the line of the call" : line);
    sign->cause = *message ? key(sign->sort, message) : sign->place;
}

/* A loop that was stopped early may yet have ended, whatever another in its function does. */
static void key_outcome(struct sign *sign, const struct evidence *evidence,
                        const struct verdict *verdict, const struct remark *finding)
{
    const struct site *loop = run_looping_site(evidence->run);

    sign->sort = key(sign->name, verdict->outcome == OUTCOME_HANG ? "" : verdict->outcome_detail);
    if (finding->is_at_crash && verdict->outcome == OUTCOME_ABORT) {
        key_abort(sign, evidence, finding);
        return;
    }
    if (finding->is_at_crash) {
        sign->place = key(sign->sort, stack_key(finding->stack, false));
        sign->cause = key(sign->sort, within_handler(evidence->run, finding->stack));
        return;
    }
    sign->cause = key(sign->sort, outcome_cause(evidence, verdict, finding));
    sign->place = loop ? key(sign->sort, site_key(loop)) : sign->cause;
    sign->cause = evidence->run->cut_short ? sign->place : sign->cause;
}

static void key_by_message(struct sign *sign, const struct evidence *evidence,
                           const struct remark *finding)
{
    const char *message = finding->message;
    const char *detail = functions_of(finding->stack);

    if (same(sign->name, "expectation"))
        detail = message_without_numbers(
            starts_with(message, "error_output") ? error_message(evidence) : message);
    if (same(sign->name, "wrong-output"))
        message = "";
    sign->sort = key(sign->name, copy_text(message, strcspn(message, "0123456789:")));
    sign->cause = sign->place = key(sign->sort, detail);
}

struct sign sign_of(const struct evidence *evidence, const struct verdict *verdict,
                    const struct remark *finding)
{
    bool is_outcome = same(finding->kind, "outcome");
    struct sign sign = {.name = is_outcome ? outcome_names[verdict->outcome] : finding->kind};

    for (size_t i = 0; i < COUNT_OF(mildest_first); i++)
        sign.severity = same(mildest_first[i], sign.name) ? (int)i : sign.severity;
    if (is_outcome) {
        key_outcome(&sign, evidence, verdict, finding);
    } else if (!finding->stack || same(sign.name, "wrong-output") ||
               same(sign.name, "expectation")) {
        key_by_message(&sign, evidence, finding);
    } else {
        sign.sort = sign.place = key(sign.name, stack_key(finding->stack, false));
        sign.cause = key(sign.name, within_handler(evidence->run, finding->stack));
    }
    return sign;
}

bool sign_recurs(const struct sign *sign, const struct sign *again)
{
    return same(sign->sort, again->sort) || same(sign->cause, again->cause);
}
