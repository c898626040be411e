/*
 * Judges a run in which rules have only delayed work. If its result or its end has changed, that is
 * a race, unless the program has merely noticed that the work was slow.
 */
#include <signal.h>

#include "harness/symbols/stack_text.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/error_message.h"
#include "harness/verdict/ordering.h"
#include "harness/verdict/overtaking.h"

enum {
    STUDIED_HOLDS = 8
};

struct hold {
    const struct process *process;
    const struct operation *operation;
};

typedef LIST(struct hold) hold_list;

/* A hold that the program has armed may explain a hang, but the program judges its races itself. */
static hold_list first_holds(const struct run *run, bool only_open)
{
    hold_list holds = {0};

    FOR_EACH (process, run->processes)
        FOR_EACH (operation, process->operations)
            if (operation->log.flags & OPERATION_IS_HOLD && operation->site &&
                (only_open ? !operation->log.ended_at
                           : !(operation->log.flags & OPERATION_IS_ARMED)) &&
                holds.count < STUDIED_HOLDS)
                PUSH(holds, (struct hold){process, operation});
    return holds;
}

static const char *name_of(const struct operation *operation)
{
    return operation->site ? site_call_name(operation->site) : calls[operation->log.call].name;
}

static const struct stack *stack_of(const struct operation *operation)
{
    return operation->site ? &operation->site->stack : NULL;
}

static void explain_hang(const hold_list *open, struct finding *finding)
{
    FOR_EACH (hold, *open) {
        const struct operation *operation = hold->operation;
        const char *owner = process_label(hold->process);
        operation_list waiters = overtaking_waiters(hold->process, operation);

        PUSH(finding->related,
             (struct related){operation->log.flags & OPERATION_BLOCKS_HOST
                                  ? format("%s is held in %s", owner, name_of(operation))
                                  : format("%s of %s is held before %s",
                                           stream_label(hold->process, &operation->log), owner,
                                           name_of(operation)),
                              stack_of(operation), hold->process});
        FOR_EACH (waiter, waiters)
            PUSH(finding->related, (struct related){format("%s waits for it", name_of(waiter)),
                                                    stack_of(waiter), hold->process});
    }
}

static bool tells_of_a_timeout(const struct output *output, const struct output *usual)
{
    text_list lines = new_lines(output, usual);

    return overtaking_tells_of_a_timeout(join(&lines, "\n"));
}

/*
 * True if the program has reacted to the time that the work took. The control run has shown that
 * if it went wrong too, although nothing could overtake in it.
 */
static bool has_noticed_the_delay(const struct evidence *evidence, const hold_list *holds)
{
    const struct run *run = evidence->run;
    const struct run *usual = evidence->baseline ? evidence->baseline : &(struct run){0};

    FOR_EACH (process, run->processes)
        if (process->has_met_an_alarm ||
            (process->ending.type == ENDED_BY_SIGNAL && process->ending.code == SIGALRM))
            return true;
    FOR_EACH (hold, *holds)
        if (overtaking_during(hold->process, hold->operation).was_given_up ||
            (run->timed_out && !hold->operation->log.ended_at))
            return true;
    return evidence->control_has_failed || tells_of_a_timeout(&run->err, &usual->err) ||
           tells_of_a_timeout(&run->out, &usual->out);
}

static void name_overtaker(const struct overtaking *overtaking, const char *effect,
                           struct finding *race)
{
    const struct operation *other = overtaking->overtaker;
    const char *held = name_of(overtaking->held);

    race->stack = stack_of(overtaking->held);
    if (other) {
        race->message = format("%s overtook %s on another stream%s, and %s", name_of(other), held,
                               overtaking->shares_memory ? ", with the same memory" : "", effect);
        PUSH(race->related, (struct related){"overtaken", stack_of(other), NULL});
        return;
    }
    race->message = format("the host went on before %s had used its memory, and %s", held, effect);
    if (overtaking->awaiter)
        PUSH(race->related,
             (struct related){format("the host only waits in %s", name_of(overtaking->awaiter)),
                              stack_of(overtaking->awaiter), NULL});
}

/*
 * A hold before any earlier work of the stream shows the same race. So the last work that the host
 * has queued behind the hold identifies it.
 */
static bool describe_race(const hold_list *holds, const struct finding *symptom,
                          const struct verdict *verdict, struct finding *race)
{
    const char *effect = symptom->kind == FINDING_OUTCOME
                             ? format("the program ended in %s (%s)",
                                      outcome_names[verdict->outcome], verdict->outcome_detail)
                             : symptom->message;

    *race = (struct finding){
        FINDING_RACE, format("the log does not show what overtook the held work, but %s", effect),
        .subject = site_key(holds->items->operation->site), .count = 1,
        .stack = stack_of(holds->items->operation)};
    FOR_EACH (hold, *holds) {
        struct overtaking overtaking = overtaking_during(hold->process, hold->operation);

        if (!overtaking.held)
            continue;
        name_overtaker(&overtaking, effect, race);
        race->process = hold->process;
        if (overtaking.last_held && overtaking.last_held->site)
            race->subject = site_key(overtaking.last_held->site);
        return true;
    }
    return false;
}

static bool is_symptom(const struct finding *finding)
{
    return finding->kind == FINDING_OUTCOME || finding->kind == FINDING_WRONG_OUTPUT;
}

static void drop_symptoms(struct verdict *verdict)
{
    finding_list rest = {0};

    FOR_EACH (finding, verdict->findings)
        if (!is_symptom(finding))
            PUSH(rest, *finding);
    verdict->findings = rest;
}

void check_races(const struct evidence *evidence, struct verdict *verdict)
{
    hold_list holds = first_holds(evidence->run, false);
    hold_list open = first_holds(evidence->run, true);
    const struct finding *symptom = NULL;
    struct finding race;

    FOR_EACH (finding, verdict->findings) {
        symptom = !symptom && is_symptom(finding) ? finding : symptom;
        if (finding->kind == FINDING_OUTCOME && holds.count && !finding->stack)
            finding->stack = stack_of(holds.items->operation);
        if (finding->kind == FINDING_OUTCOME && verdict->outcome == OUTCOME_HANG)
            explain_hang(&open, finding);
    }
    if (!symptom || !holds.count || run_last_fault(evidence->run, NULL))
        return;
    if (has_noticed_the_delay(evidence, &holds)) {
        verdict->has_minded_delay = true;
        if (!evidence->plan->seeks_races)
            return;
        drop_symptoms(verdict);
        add_once(&verdict->unchecked,
                 format("races at %s, as the program gives up on work that takes so long",
                        stack_text(stack_of(holds.items->operation))));
    } else if (describe_race(&holds, symptom, verdict, &race) || evidence->plan->seeks_races) {
        drop_symptoms(verdict);
        PUSH(verdict->findings, race);
        verdict->wants_control = true;
        FOR_EACH (hold, holds) {
            verdict->has_watched_work |=
                overtaking_during(hold->process, hold->operation).was_watched;
            verdict->wants_longer_hold |= hold->operation->log.flags & OPERATION_CUT_WAITS;
        }
    }
}
