#include "inject/hooks/suspicions.h"

#include "inject/hooks/null_parameters.h"
#include "inject/record/misuses.h"

static bool is_accessed(uint64_t address, const struct arguments *copy)
{
    return copy->size && address != NO_OPERAND;
}

static struct suspicion suspect_copy(const struct recorder *recorder, const struct arguments *copy)
{
    struct suspicion suspicion = {0};

    if (is_accessed(copy->object, copy))
        suspicion = suspect_access(&recorder->ledger, copy->object, &recorder->failed_allocation);
    if (is_accessed(copy->source, copy) && suspicion.type == MISUSE_NONE)
        suspicion = suspect_access(&recorder->ledger, copy->source, &recorder->failed_allocation);
    return suspicion;
}

static struct suspicion suspect(const struct recorder *recorder, const struct invocation *call)
{
    const struct arguments *arguments = &call->arguments;

    switch (calls[call->id].effect) {
    case EFFECT_RELEASE:
        return suspect_release(&recorder->ledger, calls[call->id].kind, arguments->object);
    case EFFECT_REGISTER:
        return suspect_registration(&recorder->ledger, arguments->object, arguments->size);
    case EFFECT_COPY:
        return suspect_copy(recorder, arguments);
    default:
        return (struct suspicion){0};
    }
}

static bool driver_has_memory_at(uint64_t address)
{
    DRIVER_FUNCTION(cuMemGetAddressRange_v2);
    CUdeviceptr start;
    size_t size;

    return real && real(&start, &size, address) == CUDA_SUCCESS;
}

/* A pool keeps a freed block's memory, so the driver's answer would say nothing about that. */
static void excuse_operand(const struct recorder *recorder, const struct arguments *copy,
                           uint64_t *address)
{
    const struct object *block = is_accessed(*address, copy)
                                     ? ledger_find(&recorder->ledger, KIND_DEVICE, *address, 0)
                                     : NULL;

    if (!block || block->state == OBJECT_LIVE || block->kind == KIND_ASYNC)
        return;
    recorder_unlock();
    if (driver_has_memory_at(*address))
        *address = NO_OPERAND;
    recorder_lock();
}

void suspicions_excuse_imports(const struct recorder *recorder, struct invocation *call)
{
    struct arguments *copy = &call->arguments;

    if (calls[call->id].effect != EFFECT_COPY ||
        suspect_copy(recorder, copy).type != MISUSE_USE_AFTER_FREE)
        return;
    excuse_operand(recorder, copy, &copy->object);
    excuse_operand(recorder, copy, &copy->source);
}

void suspicions_note(const struct recorder *recorder, struct invocation *call)
{
    struct suspicion suspicion = suspect(recorder, call);

    if (suspicion.type == MISUSE_NONE)
        return;
    if (!call->site)
        invocation_find_site(call);
    call->misuse = misuses_add(call->site, suspicion);
    if (suspicion.type == MISUSE_USE_AFTER_FAILURE)
        null_parameters_explain(suspicion.made_at);
}
