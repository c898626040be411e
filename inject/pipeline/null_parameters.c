#include "inject/pipeline/null_parameters.h"

#include <string.h>

#include "common/rare.h"
#include "common/sizes.h"
#include "inject/event/library_scope.h"
#include "inject/pipeline/misuse_check.h"
#include "inject/stack/python_frames.h"
#include "inject/stack/sites.h"

/* How much a launch's parameters look like the pointer of a failed allocation. */
enum likeness {
    UNLIKE,
    SMALL_WORD,   /* It has an offset from null, or a zero inside a structure. */
    NULL_POINTER, /* It has a zero that is a whole parameter of a pointer's size. */
};

static struct suspect_launch *const suspect = &this_process.suspect;

static CUresult ask_function(uint64_t kernel, size_t index, size_t *offset, size_t *size)
{
    DRIVER_FUNCTION(cuFuncGetParamInfo);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return real ? real((CUfunction)kernel, index, offset, size) : CUDA_ERROR_NOT_SUPPORTED;
}

/* A launch takes a CUkernel in place of a CUfunction too, which is what the runtime passes. */
RARE static bool find_parameter(uint64_t kernel, size_t index, size_t *offset, size_t *size)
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

        best = (enum likeness)max_u64(best, likeness_of_value(value, size, failed_size));
    }
    return best;
}

/* The record is made now, while the launch's stack is there, and counts only once it is proved. */
static void make_suspect(const struct call_event *event, enum likeness likeness,
                         struct failed_allocation failed)
{
    uint64_t context = ID(driver_current_context());

    python_find();
    process_lock();
    if ((int)likeness > suspect->likeness) {
        struct site_record *site = sites_find(
            (struct site_call){event->call, calls[event->call].class, library_scope_call(), NULL});

        suspect->misuse = misuse_count(site, suspect_null(0, &failed));
        suspect->likeness = (int)likeness;
        suspect->stream = event_stream_id(event);
        suspect->context = context;
        if (suspect->misuse)
            suspect->misuse->count--;
    }
    process_unlock();
}

static void follow_launch(const struct call_event *event)
{
    process_lock();

    struct failed_allocation failed = this_process.failed_allocation;

    enum likeness to_beat = (enum likeness)suspect->likeness;
    process_unlock();
    if (!failed.site || to_beat == NULL_POINTER)
        return;

    enum likeness likeness = likeness_of_launch(&event->arguments, failed.size);
    if (likeness > to_beat)
        make_suspect(event, likeness, failed);
}

/* A wait for an event says nothing here, because it is not known what the event follows. */
static void follow_wait(const struct call_event *event)
{
    bool is_for_context =
        event->call == CALL_cuCtxSynchronize || event->call == CALL_cuCtxSynchronize_v2;
    uint64_t context =
        event->arguments.object ? event->arguments.object : ID(driver_current_context());

    process_lock();
    if (is_for_context ? context == suspect->context
                       : !event->arguments.object && event_stream_id(event) == suspect->stream)
        *suspect = (struct suspect_launch){0};
    process_unlock();
}

RARE static void convict_suspect(void)
{
    process_lock();
    if (suspect->misuse && suspect->misuse->made_at != this_process.explained_failure) {
        suspect->misuse->count++;
        this_process.explained_failure = suspect->misuse->made_at;
    }
    *suspect = (struct suspect_launch){0};
    process_unlock();
}

void null_parameters_follow(const struct call_event *event)
{
    enum call_effect effect = calls[event->call].effect;

    if (event->status == CUDA_ERROR_ILLEGAL_ADDRESS)
        convict_suspect();
    else if (event->status == CUDA_SUCCESS && effect == EFFECT_LAUNCH)
        follow_launch(event);
    else if (event->status == CUDA_SUCCESS && effect == EFFECT_SYNC)
        follow_wait(event);
}
