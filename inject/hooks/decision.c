#include "inject/hooks/decision.h"

#include <string.h>

#include "inject/hooks/captures.h"
#include "inject/hooks/limits.h"
#include "inject/hooks/placement.h"
#include "inject/hooks/reserves.h"
#include "inject/hooks/results.h"
#include "inject/hooks/start_up.h"
#include "inject/hooks/suspicions.h"
#include "inject/hooks/turns.h"
#include "inject/record/arming.h"
#include "inject/record/iterations.h"
#include "inject/record/journal.h"
#include "inject/record/python.h"
#include "inject/record/session.h"

static bool is_selected(enum call_id call)
{
    return call_set_has(&session.run->plan.selected, call) || arming_selects(call);
}

/* Other calls are far too frequent to take a stack for, unless a rule may fail them. */
static bool makes_or_may_fail(enum call_id call)
{
    return call_makes_object(call) || class_allocates(calls[call].class) || is_selected(call);
}

static bool is_anonymous(const struct invocation *call)
{
    return call->anonymous && !is_selected(call->id);
}

static bool needs_placement(const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (kinds[row->kind].is_descriptor)
        return false;
    return makes_or_may_fail(call->id) || row->kind == KIND_CONTEXT || row->effect == EFFECT_LEND ||
           row->effect == EFFECT_QUERY || row->effect == EFFECT_GRAPH_LAUNCH ||
           row->effect == EFFECT_CAPTURE_BEGIN;
}

static bool needs_site(const struct invocation *call)
{
    enum call_effect effect = calls[call->id].effect;

    return !is_anonymous(call) &&
           (makes_or_may_fail(call->id) || effect == EFFECT_RELEASE || effect == EFFECT_UNMAP);
}

bool decision_heeds(enum call_id call)
{
    return is_selected(call) || call_set_has(&session.run->plan.awaited, call);
}

bool decision_is_needed(enum call_id call)
{
    enum call_effect effect = calls[call].effect;

    /* A process that only asks NVML has not used CUDA, and gets no journal. */
    if (effect == EFFECT_NVML_QUERY)
        return makes_or_may_fail(call);
    return (effect != EFFECT_NONE && effect != EFFECT_LAUNCH && effect != EFFECT_USE) ||
           makes_or_may_fail(call) || call_set_has(&session.run->plan.awaited, call);
}

static bool takes_memory(const struct recorder *recorder, const struct invocation *call,
                         bool can_fail)
{
    const struct call *row = &calls[call->id];

    if (!call->placement.usable || call->placement.captured)
        return false;
    if (row->effect == EFFECT_GRAPH_LAUNCH)
        return recorder->has_graph_memory;
    if (row->kind == KIND_CONTEXT)
        return !call->placement.primary_is_active;
    return kinds[row->kind].is_memory && can_fail;
}

static void note_device_name(int device)
{
    static _Atomic bool named;
    char name[sizeof((struct journal_header *)NULL)->device_name];

    if (device < 0 || named || atomic_exchange(&named, true))
        return;
    driver_device_name(device, name, sizeof name);
    recorder_lock();
    if (journal_open())
        memcpy(journal_open()->device_name, name, sizeof name);
    recorder_unlock();
}

/* Returns the status with which a rule fails the call, or 0. */
static int apply_rules(struct invocation *call, bool is_placed)
{
    struct recorder *recorder = recorder_lock();
    int status = 0;

    suspicions_excuse_imports(recorder, call);
    journal_open();
    iterations_follow_clock();
    if (!call->is_made)
        call->ticket = recorder->ledger.serial;
    if (is_placed)
        placement_ask_ledger(call, &recorder->ledger);
    if (needs_site(call))
        invocation_find_site(call);
    suspicions_note(recorder, call);

    bool can_fail = invocation_can_fail(call);
    call->takes_memory = takes_memory(recorder, call, can_fail);
    if (can_fail)
        status = faults_decide(&recorder->triggers, call->site, call->arguments.size,
                               call->placement.device, call->placement.capturing);
    if (!status && can_fail && !call->is_made)
        status = arming_decide(call->site, call->arguments.size, call->placement.device,
                               call->placement.capturing);
    recorder_unlock();
    return status;
}

/* A failed wait has waited, and a failed end of a capture has ended it. */
static void fail_by_rule(struct invocation *call, int status)
{
    enum call_effect effect = calls[call->id].effect;

    if (effect == EFFECT_LAUNCH || effect == EFFECT_CAPTURE_END)
        captures_spoil(call);
    if (effect == EFFECT_SYNC || effect == EFFECT_CAPTURE_END)
        call->forced = status;
    else
        results_fail(call, status, NULL);
}

void decision_make(struct invocation *call)
{
    bool is_placed = needs_placement(call);
    struct refusal refusal;

    python_find();
    turns_take(call);
    if (is_placed) {
        placement_ask_driver(call);
        note_device_name(call->placement.device);
    }

    int status = apply_rules(call, is_placed);
    if (is_placed) {
        placement_find_card(&call->placement);
        call->takes_memory &= call->placement.card != NO_CARD;
    }
    if (status) {
        fail_by_rule(call, status);
        return;
    }
    if (is_placed)
        limits_price(call);
    if (call->takes_memory && !limits_admit(call, &refusal)) {
        results_fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
        return;
    }
    reserves_before(call);
    start_up_before(call);
}
