#include "inject/record/arming.h"

#include <stdio.h>
#include <string.h>

#include "inject/model/triggers.h"
#include "inject/record/journal.h"
#include "inject/record/moment.h"
#include "inject/record/requests.h"
#include "inject/record/session.h"

static _Atomic bool is_armed;
static _Atomic bool selected[CALL_COUNT];

/* A sweep arms the same text again and again, and its sites then need not be asked about anew. */
static char text[MAX_REQUEST_TEXT];
static uint64_t serial;
static struct request_record compiled;

static struct state_plan plan;
static struct rule_tally counts;
static struct triggers triggers;
static struct arming_tally tally;
static bool keeps_to_class;

static const char *compile(const char *wanted)
{
    if (strlen(wanted) >= sizeof text)
        return "the rule is too long";

    const struct request_record *answer = requests_make(REQUEST_RULE, NULL, wanted);
    if (!answer || (session.run->gaps & GAP_UNANSWERED))
        return "cufault's records are full, or it does not answer";
    if (!answer->granted)
        return answer->text;
    compiled = *answer;
    snprintf(text, sizeof text, "%s", wanted);
    serial++;
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        selected[call] = call_set_has(&compiled.calls, call);
    return NULL;
}

void arming_count_afresh(void)
{
    if (serial) {
        triggers = (struct triggers){.plan = &plan, .tallies = &counts};
        tally = (struct arming_tally){0};
    }
}

const char *arming_set(const char *wanted, const struct span *span)
{
    const char *refusal = serial && strcmp(wanted, text) == 0 ? NULL : compile(wanted);

    is_armed = !refusal;
    arming_count_afresh();
    if (refusal)
        return refusal;
    plan.seed = session.run->plan.seed;
    plan.rule_count = 1;
    plan.rules[0] = compiled.rule;
    memcpy(plan.spans, compiled.spans, sizeof compiled.spans);
    keeps_to_class = span != NULL;
    if (span) {
        plan.rules[0].span_count = 1;
        plan.spans[0] = *span;
    }
    return NULL;
}

void arming_lift(void)
{
    is_armed = false;
}

struct arming_tally arming_tally(void)
{
    tally.matched = triggers.counted[0];
    return tally;
}

bool arming_selects(enum call_id call)
{
    return is_armed && selected[call];
}

static bool applies_to(struct site_record *site)
{
    if (site->arming.rule != serial) {
        const struct request_record *answer = requests_make(REQUEST_MATCH, site, text);

        site->arming.rule = serial;
        site->arming.applies = answer && answer->granted;
    }
    return site->arming.applies;
}

int arming_decide(struct site_record *site, uint64_t size, int device, bool capturing)
{
    static const struct rule_set only = {{1}};
    struct attempt attempt = {&only, size, device, capturing, 0, triggers.counted[0]};

    if (keeps_to_class && tally.fired && site->class != tally.first_site->class)
        return 0;
    if (!arming_selects(site->call) || !applies_to(site) ||
        triggers_decide(&triggers, &attempt) == NO_RULE)
        return 0;
    site->arming.faults++;
    timeline_add_faults(&journal_open()->timeline, moment_exact(), 1);
    if (!tally.fired++) {
        tally.first_site = site;
        tally.first_size = size;
    }
    return plan.rules[0].status ? plan.rules[0].status : calls[site->call].statuses[0];
}
