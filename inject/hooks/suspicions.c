#include "inject/hooks/suspicions.h"

#include "inject/record/misuses.h"

static struct suspicion suspect_copy(const struct recorder *recorder, const struct arguments *copy)
{
    struct suspicion suspicion = {0};

    if (copy->size && copy->object != NO_OPERAND)
        suspicion = suspect_access(&recorder->ledger, copy->object, &recorder->failed_allocation);
    if (copy->size && copy->source != NO_OPERAND && suspicion.type == MISUSE_NONE)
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

void suspicions_note(const struct recorder *recorder, struct invocation *call)
{
    struct suspicion suspicion = suspect(recorder, call);

    if (suspicion.type == MISUSE_NONE)
        return;
    if (!call->site)
        invocation_find_site(call);
    call->misuse = misuses_add(call->site, suspicion);
}
