/*
 * The driver and NVML as a source of events: an exported hook for each row of table.def. Around the
 * pipeline they add what only these calls have, such as sticky errors and the runtime's last error.
 */
#include <errno.h>
#include <stdatomic.h>

#include "common/clock.h"
#include "common/rare.h"
#include "common/uncancelled.h"
#include "inject/budget/admission.h"
#include "inject/budget/queries.h"
#include "inject/event/operations.h"
#include "inject/event/placement.h"
#include "inject/fork_server/fork_server.h"
#include "inject/intercept/green_contexts.h"
#include "inject/intercept/hook_tables.h"
#include "inject/intercept/routes.h"
#include "inject/pipeline/last_error.h"
#include "inject/pipeline/null_parameters.h"
#include "inject/pipeline/piles.h"
#include "inject/pipeline/pipeline.h"
#include "inject/pipeline/sticky_error.h"
#include "inject/pools/pytorch.h"
#include "inject/rules/in_order.h"
#include "inject/state/session.h"

/* The thread that retains a context may need a lock of the loader's that a waiting one holds. */
#define PRIMARY_PATIENCE (5 * SECOND)

enum {
    PRIMARY_PAUSE_US = 200
};

struct driver_call {
    struct call_event event;
    bool is_outermost; /* The real call is made, and not from inside another hooked call. */
    bool is_recorded;
    bool is_starting_primary;
    int sticky_status; /* What a release ends with, after it has reached the driver. */
    struct operation_record *operation; /* Its entry in the log, or NULL. */
    uint64_t resident_before; /* The host memory before a call that starts CUDA, or else 0. */
    int held_primary; /* The device whose primary context is held for a green context, or -1. */
};

/*
 * One thread at a time retains a primary context. Otherwise each of several would find that it has
 * not started yet, and claim the memory for it. Returns false if the wait was given up.
 */
RARE static bool await_primary_context(void)
{
    uint64_t deadline = now() + PRIMARY_PATIENCE;

    while (atomic_exchange(&this_process.is_starting_primary, true)) {
        if (now() > deadline)
            return false;
        uncancelled_sleep(PRIMARY_PAUSE_US);
    }
    return true;
}

/* The host memory that the driver and each card's first context take is measured once. */
static bool starts_cuda(const struct call_event *event)
{
    bool is_init = calls[event->call].effect == EFFECT_INIT;

    if (!is_init && (calls[event->call].kind != KIND_CONTEXT || !event_takes_memory(event)))
        return false;

    uint64_t bit = UINT64_C(1) << (is_init ? HOST_CARD : event->placement.card);
    return !(atomic_fetch_or(&this_process.started_cards, bit) & bit);
}

RARE static void record_start_up(uint64_t resident_before)
{
    process_lock();
    if (session.process)
        session.process->host.start_up += sub_sat(host_resident_bytes(), resident_before);
    process_unlock();
}

/* The flag is seldom cleared, so that threads and processes mostly only read it. */
static void note_call(void)
{
    if (!atomic_load_explicit(&session.run->has_called, memory_order_relaxed))
        session.run->has_called = true;
}

/* Returns false if the call has failed. */
static bool decide(struct driver_call *call)
{
    struct call_event *event = &call->event;
    const struct call *row = &calls[event->call];

    note_call();
    if (row->effect == EFFECT_INIT && session.run->fork_server.phase == FORK_SERVER_WANTED)
        fork_server_start();
    if (row->effect == EFFECT_NVML_QUERY && session.process)
        session.process->flags |= PROCESS_USED_NVML;

    if (row->effect == EFFECT_INIT)
        pytorch_attach();
    if (row->class == CLASS_ALLOC && this_thread.is_denied_memory) {
        event_imitate_failure(event, CUDA_ERROR_OUT_OF_MEMORY);
        return false;
    }

    /* A release still reaches the driver, as the program has done its part and leaks nothing. */
    call->sticky_status = sticky_error_exists() ? sticky_error_status(event) : 0;
    if (call->sticky_status && row->effect != EFFECT_RELEASE) {
        event_imitate_failure(event, call->sticky_status);
        return false;
    }
    call->is_starting_primary = row->effect == EFFECT_PRIMARY_START && await_primary_context();
    call->is_recorded = event_is_needed(event->call);
    if (call->is_recorded && !event_decide(event))
        return false;
    /* Even a query that no rule concerns is committed, which corrects its answer. */
    if (row->class == CLASS_QUERY) {
        call->is_recorded = true;
        admission_update_cap();
    }
    /* A captured call only adds to a graph, and the log's questions would spoil the capture. */
    if (operations_are_logged() && call_stream_role(event->call) && !placement_is_captured(event))
        call->operation = operation_begin(stream_call_of(event));
    if (starts_cuda(event))
        call->resident_before = host_resident_bytes();
    return true;
}

/*
 * Gives the function to call, or NULL if the call has failed already. Another preload that looks
 * the driver up gets our hooks back. Its call is the same call again, and goes to the driver.
 */
static void *begin_call(struct driver_call *call)
{
    enum call_id id = call->event.call;
    int saved_errno = errno;
    void *real = this_thread.is_in_driver ? driver_own(id) : driver_next(id);

    if (!real)
        call->event.status = CUDA_ERROR_NOT_FOUND;
    else if (!this_thread.is_in_driver && (!process_join_run() || decide(call)))
        call->is_outermost = this_thread.is_in_driver = true;
    else if (call->is_starting_primary)
        this_process.is_starting_primary = false;
    errno = saved_errno;
    return call->event.status ? NULL : real;
}

static CUresult end_call(struct driver_call *call, CUresult status)
{
    struct call_event *event = &call->event;

    if (!call->is_outermost)
        return status;

    int saved_errno = errno;
    this_thread.is_in_driver = false;
    event->status = (int)status;
    if (call->operation)
        operation_end(call->operation, event->status,
                      event->arguments.out && !status ? *(uint64_t *)event->arguments.out : 0);
    if (calls[event->call].effect == EFFECT_LOOKUP && call->is_recorded && !status)
        routes_redirect(event->arguments.lookup, event->arguments.out);
    if (call->is_recorded)
        event_commit(event, event->status);
    /* The pool's message then says that nothing is free. */
    if (calls[event->call].class == CLASS_QUERY && this_thread.is_denied_memory &&
        event->arguments.answer.free)
        *event->arguments.answer.free = 0;
    if (calls[event->call].effect == EFFECT_NVML_QUERY && event->arguments.processes.count &&
        session.process)
        event->status = queries_list_processes(event->arguments.object, event->arguments.processes,
                                               event->status);
    if (call->resident_before)
        record_start_up(call->resident_before);
    if (this_process.has_failed_allocation && !event->late_fault)
        null_parameters_follow(event);
    if (calls[event->call].effect == EFFECT_LAUNCH && !status && this_process.has_searched_piles)
        piles_follow_launch(kernel_launch_of(&event->arguments));
    if (call->operation && !status)
        in_order_await(call->operation, event_stream_handle(event));
    if (call->sticky_status)
        event_imitate_failure(event, call->sticky_status);
    if (!event->status && last_error_is_followed())
        last_error_on_success(event);
    if (call->is_starting_primary)
        this_process.is_starting_primary = false;
    errno = saved_errno;
    return (CUresult)event->status;
}

/* The hooks that are not frequent share one copy of the code. */
OUT_OF_LINE static void *shared_begin(struct driver_call *call)
{
    bool is_green = calls[call->event.call].kind == KIND_GREEN_CONTEXT;

    call->held_primary = is_green ? green_contexts_hold_primary(&call->event) : -1;

    void *real = call->event.status ? NULL : begin_call(call);
    if (!real)
        green_contexts_release_primary(call->held_primary);
    return real;
}

OUT_OF_LINE static CUresult shared_end(struct driver_call *call, CUresult status)
{
    status = end_call(call, status);
    green_contexts_release_primary(call->held_primary);
    return status;
}

/* The driver's function, if no rule, fault or other preload concerns the launch; or NULL. */
static void *bypass(enum call_id call)
{
    if (this_thread.is_in_driver || !process_join_run() || event_is_heeded(call) ||
        sticky_error_exists() || this_process.has_failed_allocation || last_error_is_followed() ||
        this_process.has_searched_piles)
        return NULL;
    note_call();
    return driver_unshared(call);
}

/*
 * The calls that make and free plain and stream-ordered blocks are frequent and quick. Their hooks
 * have the pipeline inlined, and the compiler keeps only the steps that their rows can take. That
 * only works while it sees every use of the event, so no function that takes one is RARE.
 *
 * The declaration is for a row that is newer than the toolkit. The compiler compares any other with
 * the one in cuda.h.
 */
#define CALL(name, suffix, since, class, effect, kind, output, statuses, runtime, parameters,     \
             forwarded, ...)                                                                      \
    CUresult name##suffix parameters;                                                             \
    EXPORT __attribute__((flatten)) CUresult name##suffix parameters                              \
    {                                                                                             \
        const bool is_frequent = KIND_##kind == KIND_DEVICE || KIND_##kind == KIND_ASYNC;         \
        __typeof__(name##suffix) *real;                                                           \
                                                                                                  \
        if (EFFECT_##effect == EFFECT_LAUNCH && (real = bypass(CALL_##name##suffix)))             \
            return real forwarded;                                                                \
                                                                                                  \
        struct driver_call call = {.event = {CALL_##name##suffix, .arguments = {__VA_ARGS__}}};   \
        real = is_frequent ? begin_call(&call) : shared_begin(&call);                             \
        if (!real)                                                                                \
            return (CUresult)call.event.status;                                                   \
        return is_frequent ? end_call(&call, real forwarded) : shared_end(&call, real forwarded); \
    }
#include "common/calls/table.def"

void *const driver_hooks[CALL_COUNT] = {
#define CALL(name, suffix, ...) name##suffix,
#include "common/calls/table.def"
};
