#include "inject/rules/arming.h"

#include <stdio.h>
#include <string.h>

#include "common/clock.h"
#include "common/rare.h"
#include "inject/ledger/triggers.h"
#include "inject/rules/holds.h"
#include "inject/rules/shortage.h"
#include "inject/state/harness_queries.h"
#include "inject/state/journal.h"
#include "inject/state/session.h"

/* A forked child keeps the rule, and only counts afresh. The process's lock guards changes. */
static struct {
    _Atomic bool is_armed;
    bool keeps_to_class;
    uint64_t most_faults; /* The rule lifts itself after so many, unless this is 0. */
    uint64_t serial;      /* It rises with each new text. A sweep arms one text again and again. */
    char text[MAX_REQUEST_TEXT];
    _Atomic bool selected[CALL_COUNT];
    struct request_record compiled;
    struct state_plan plan;
    struct rule_tally unread_tally;
} armed;

static const char *compile(const char *wanted)
{
    if (strlen(wanted) >= sizeof armed.text)
        return "the rule is too long";

    const struct request_record *answer = harness_request(REQUEST_RULE, NULL, wanted);
    if (!answer || (session.run->gaps & GAP_UNANSWERED))
        return "cufault's records are full, or it does not answer";
    if (!answer->granted)
        return answer->text;
    armed.compiled = *answer;
    snprintf(armed.text, sizeof armed.text, "%s", wanted);
    armed.serial++;
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        armed.selected[call] = call_set_has(&armed.compiled.calls, call);
    return NULL;
}

const char *arming_set(const char *wanted, const struct span *span)
{
    const char *refusal = armed.serial && strcmp(wanted, armed.text) == 0 ? NULL : compile(wanted);

    armed.is_armed = !refusal;
    shortage_lift_armed();
    this_process.armed_triggers = (struct triggers){0};
    this_process.armed_tally = (struct arming_tally){0};
    if (refusal)
        return refusal;
    armed.plan.seed = session.run->plan.seed;
    armed.plan.rule_count = 1;
    armed.plan.rules[0] = armed.compiled.rule;
    memcpy(armed.plan.spans, armed.compiled.spans, sizeof armed.compiled.spans);
    armed.keeps_to_class = span != NULL;
    armed.most_faults = 0;
    armed.plan.holds_host = false;
    if (span) {
        armed.plan.rules[0].starts_shortage = false;
        armed.plan.rules[0].span_count = 1;
        armed.plan.spans[0] = *span;
    }
    return NULL;
}

void arming_make_shortage(uint64_t most_faults)
{
    armed.plan.rules[0].starts_shortage = true;
    armed.most_faults = most_faults;
}

void arming_hold_host(void)
{
    armed.plan.holds_host = true;
}

bool arming_holds_host(void)
{
    return armed.is_armed && armed.plan.holds_host;
}

void arming_lift(void)
{
    armed.is_armed = false;
    this_process.lifts++;
    this_process.armed_log.is_open = false;
    shortage_lift_armed();
}

struct arming_tally arming_tally(void)
{
    this_process.armed_tally.matched = this_process.armed_triggers.counted[0];
    return this_process.armed_tally;
}

bool arming_selects(enum call_id call)
{
    return armed.is_armed && armed.selected[call];
}

bool arming_names_tensors(void)
{
    return armed.selected[CALL_tensor];
}

/* A sweep that has failed a tensor would learn nothing from failing the pool's call behind it. */
static bool is_left_out(const struct site_record *site)
{
    const struct arming_tally *tally = &this_process.armed_tally;

    return armed.keeps_to_class &&
           ((tally->fired && site->class != tally->first_site->class) ||
            (arming_names_tensors() && (site->answer.tensor_pool[0] || site->supplied_pool[0])));
}

static bool applies_to(struct site_record *site)
{
    if (site->arming.rule != armed.serial) {
        const struct request_record *answer = harness_request(REQUEST_MATCH, site, armed.text);

        site->arming.rule = armed.serial;
        site->arming.applies = answer && answer->granted;
    }
    return site->arming.applies;
}

static void count_firing(const struct site_record *site, uint64_t size)
{
    struct arming_tally *tally = &this_process.armed_tally;

    if (!tally->fired++) {
        tally->first_site = site;
        tally->first_size = size;
    }
    if (tally->fired == armed.most_faults)
        arming_lift();
}

RARE void arming_count_fault(struct site_record *site, uint64_t size)
{
    site->arming.faults++;
    this_process.ledger.time = now();
    timeline_add_faults(&journal_open()->timeline, this_process.ledger.time, 1);
    count_firing(site, size);
}

/* A hold fails nothing, so it is kept apart from the faults. */
static int choose_hold(struct site_record *site, uint64_t size)
{
    site->arming.holds++;
    this_thread.hold = (struct wanted_hold){armed.plan.rules[0].delay, armed.plan.holds_host,
                                            .is_armed = true, .lifts = this_process.lifts};
    count_firing(site, size);
    return STATUS_HOLD;
}

RARE int arming_decide(struct site_record *site, struct attempt attempt)
{
    static const struct rule_set only = {{1}};
    struct triggers *triggers = &this_process.armed_triggers;

    if (is_left_out(site) || !applies_to(site))
        return 0;
    triggers->plan = &armed.plan;
    triggers->tallies = &armed.unread_tally;
    attempt.rules = &only;
    attempt.identity = triggers->counted[0];

    uint64_t counted = triggers->counted[0];
    int rule = triggers_decide(triggers, &attempt);
    if (this_process.armed_log.is_open && triggers->counted[0] > counted &&
        call_stream_role(site->call) == ROLE_WORK)
        this_thread.armed_nth = triggers->counted[0];
    if (rule == NO_RULE)
        return 0;
    if (armed.plan.rules[0].delay)
        return choose_hold(site, attempt.size);
    arming_count_fault(site, attempt.size);
    if (armed.plan.rules[0].starts_shortage)
        shortage_start_armed(site->class);
    return armed.plan.rules[0].status ? armed.plan.rules[0].status : calls[site->call].statuses[0];
}
