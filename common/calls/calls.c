#include "common/calls/calls.h"

#include <string.h>

#define UNWRAP(...) __VA_ARGS__

const struct call calls[CALL_COUNT] = {
#define CALL(name, suffix, since, class, effect, kind, output, statuses, runtime, ...)        \
    {#name #suffix, #name,           runtime,          since, CLASS_##class, EFFECT_##effect, \
     KIND_##kind,   OUTPUT_##output, {UNWRAP statuses}},
#include "common/calls/table.def"
};

const struct kind kinds[KIND_COUNT] = {
    [KIND_NONE] = {.noun = "object"},
    [KIND_DEVICE] = {.noun = "block", .is_memory = true, .is_range = true, .in_context = true},
    [KIND_MANAGED] = {.noun = "managed block",
                      .is_memory = true,
                      .is_range = true,
                      .in_context = true},
    [KIND_ASYNC] = {.noun = "stream-ordered block", .is_memory = true, .is_range = true},
    [KIND_PINNED] = {.noun = "pinned block",
                     .is_memory = true,
                     .is_range = true,
                     .in_context = true},
    [KIND_REGISTERED] = {.noun = "registered range",
                         .is_memory = true,
                         .is_range = true,
                         .in_context = true},
    [KIND_PHYSICAL] = {.noun = "VMM allocation", .is_memory = true},
    [KIND_ARRAY] = {.noun = "array", .is_memory = true, .in_context = true},
    [KIND_MIPMAP] = {.noun = "mipmapped array", .is_memory = true, .in_context = true},
    [KIND_RESERVATION] = {.noun = "address reservation", .is_range = true},
    [KIND_MAPPING] = {.noun = "mapping", .is_range = true},
    [KIND_STREAM] = {.noun = "stream", .in_context = true},
    [KIND_EVENT] = {.noun = "event", .in_context = true},
    [KIND_POOL] = {.noun = "memory pool"},
    [KIND_GRAPH] = {.noun = "graph"},
    [KIND_GRAPH_EXEC] = {.noun = "executable graph", .in_context = true},
    [KIND_MODULE] = {.noun = "module", .in_context = true},
    [KIND_LIBRARY] = {.noun = "loaded code object"},
    [KIND_CONTEXT] = {.noun = "context", .in_context = true},
};

const char *const class_names[CLASS_COUNT] = {
    [CLASS_ALLOC] = "alloc", [CLASS_PINNED] = "pinned", [CLASS_HANDLE] = "handle",
    [CLASS_MAP] = "map",     [CLASS_COPY] = "copy",     [CLASS_GRAPH] = "graph",
    [CLASS_SYNC] = "sync",   [CLASS_QUERY] = "query",   [CLASS_INIT] = "init",
    [CLASS_NONE] = "-",
};

bool call_is_per_thread(enum call_id call)
{
    return strstr(calls[call].symbol, "_pt") != NULL;
}

bool call_documents(enum call_id call, int status)
{
    for (const uint16_t *known = calls[call].statuses; *known; known++)
        if (*known == status)
            return true;
    return false;
}

void call_set_add(struct call_set *set, enum call_id call)
{
    set->words[call / 64] |= UINT64_C(1) << (call % 64);
}

bool call_set_has(const struct call_set *set, enum call_id call)
{
    return (set->words[call / 64] >> (call % 64)) & 1;
}
