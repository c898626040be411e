#include "inject/hooks/null_parameters.h"

#include <stdatomic.h>
#include <string.h>

#include "common/sizes.h"
#include "inject/hooks/enclosure.h"
#include "inject/record/misuses.h"
#include "inject/record/python.h"
#include "inject/record/session.h"
#include "inject/record/sites.h"

/* How much a launch's parameters look like the pointer of a failed allocation. */
enum likeness {
    UNLIKE,
    SMALL_WORD,   /* an offset from null, or a zero inside a structure */
    NULL_POINTER, /* a zero that has a parameter of a pointer's size to itself */
};

/* The recorder's lock guards this. */
static struct {
    const struct state_process *process; /* a forked child has another, and another journal */
    uint32_t explained;                  /* the site of a failure whose misuse is known */
    enum likeness likeness;
    struct misuse_record *misuse; /* of the likest launch that no wait has cleared, or NULL */
    uint64_t stream;
    CUcontext context;
} suspect;

static _Atomic bool is_watching;

bool null_parameters_are_watched(void)
{
    return atomic_load_explicit(&is_watching, memory_order_relaxed);
}

void null_parameters_note_failure(void)
{
    is_watching = recorder_lock()->failed_allocation.site != 0;
    recorder_unlock();
}

static void clear_suspect(void)
{
    suspect.misuse = NULL;
    suspect.likeness = UNLIKE;
}

static void forget_parents_suspect(void)
{
    if (suspect.process == session.process)
        return;
    suspect.process = session.process;
    suspect.explained = 0;
    clear_suspect();
}

void null_parameters_explain(uint32_t failed_at)
{
    forget_parents_suspect();
    suspect.explained = failed_at;
}

static CUresult ask_function(uint64_t kernel, size_t index, size_t *offset, size_t *size)
{
    DRIVER_FUNCTION(cuFuncGetParamInfo);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return real ? real((CUfunction)kernel, index, offset, size) : CUDA_ERROR_NOT_SUPPORTED;
}

/* A launch takes a CUkernel in place of a CUfunction too, which is what the runtime passes. */
static bool find_parameter(uint64_t kernel, size_t index, size_t *offset, size_t *size)
{
    CUresult status = ask_function(kernel, index, offset, size);

    if (status != CUDA_ERROR_INVALID_HANDLE)
        return status == CUDA_SUCCESS;

    DRIVER_FUNCTION(cuKernelGetParamInfo);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return real && real((CUkernel)kernel, index, offset, size) == CUDA_SUCCESS;
}

/* The parameters may come packed in one buffer, instead of through a pointer to each. */
static const char *packed_parameters(void *const *extra, size_t *size)
{
    const char *buffer = NULL;

    for (; extra && (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1])
            *size = *(const size_t *)extra[1];
    }
    return buffer;
}

static enum likeness likeness_of_value(const char *value, size_t size, uint64_t failed_size)
{
    uint64_t word;

    for (size_t at = 0; value && at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, value + at, sizeof word);
        if (word < failed_size)
            return !word && size == sizeof word ? NULL_POINTER : SMALL_WORD;
    }
    return UNLIKE;
}

/* This asks the driver, so the lock must not be held. */
static enum likeness likeness_of_launch(const struct arguments *launch, uint64_t failed_size)
{
    size_t packed_size = 0;
    const char *packed = packed_parameters(launch->extra, &packed_size);
    enum likeness best = UNLIKE;
    size_t offset, size;

    for (size_t i = 0; (launch->parameters || packed) && best != NULL_POINTER &&
                       find_parameter(launch->object, i, &offset, &size);
         i++) {
        const char *in_buffer = packed && offset + size <= packed_size ? packed + offset : NULL;
        const char *value = launch->parameters ? launch->parameters[i] : in_buffer;

        best = (enum likeness)most(best, likeness_of_value(value, size, failed_size));
    }
    return best;
}

/* The record is made now, while the launch's stack is there, and counts only once it is proved. */
static void make_suspect(const struct invocation *call, enum likeness likeness,
                         struct failed_allocation failed)
{
    CUcontext context = driver_current_context();

    python_find();
    recorder_lock();
    if (likeness > suspect.likeness) {
        struct site_record *site = sites_find(call->id, calls[call->id].class, enclosure_call());

        suspect.misuse = misuses_add(site, suspect_null(0, &failed));
        suspect.likeness = likeness;
        suspect.stream = invocation_stream(call);
        suspect.context = context;
        if (suspect.misuse)
            suspect.misuse->count--;
    }
    recorder_unlock();
}

static void follow_launch(const struct invocation *call)
{
    struct failed_allocation failed = recorder_lock()->failed_allocation;

    forget_parents_suspect();

    enum likeness to_beat = suspect.likeness;
    recorder_unlock();
    if (!failed.site || to_beat == NULL_POINTER)
        return;

    enum likeness likeness = likeness_of_launch(&call->arguments, failed.size);
    if (likeness > to_beat)
        make_suspect(call, likeness, failed);
}

/* A wait for an event says nothing here, because it is not known what the event follows. */
static void follow_wait(const struct invocation *call)
{
    bool is_for_context = call->id == CALL_cuCtxSynchronize || call->id == CALL_cuCtxSynchronize_v2;
    uint64_t context =
        call->arguments.object ? call->arguments.object : ID(driver_current_context());

    recorder_lock();
    if (is_for_context ? context == ID(suspect.context)
                       : !call->arguments.object && invocation_stream(call) == suspect.stream)
        clear_suspect();
    recorder_unlock();
}

static void convict_suspect(void)
{
    recorder_lock();
    forget_parents_suspect();
    if (suspect.misuse && suspect.misuse->made_at != suspect.explained) {
        suspect.misuse->count++;
        suspect.explained = suspect.misuse->made_at;
    }
    clear_suspect();
    recorder_unlock();
}

void null_parameters_follow(const struct invocation *call)
{
    enum call_effect effect = calls[call->id].effect;

    if (call->status == CUDA_ERROR_OUT_OF_MEMORY && call->recorded)
        null_parameters_note_failure();
    if (!null_parameters_are_watched())
        return;
    if (call->status == CUDA_ERROR_ILLEGAL_ADDRESS)
        convict_suspect();
    else if (call->status == CUDA_SUCCESS && effect == EFFECT_LAUNCH)
        follow_launch(call);
    else if (call->status == CUDA_SUCCESS && effect == EFFECT_SYNC)
        follow_wait(call);
}
