#include "inject/hooks/hooks.h"

#include "inject/hooks/dispatch.h"

#define CALL(name, suffix, since, class, effect, kind, output, statuses, runtime, parameters, \
             forwarded, ...)                                                                  \
    EXPORT CUresult name##suffix parameters                                                   \
    {                                                                                         \
        __typeof__(name##suffix) *real =                                                      \
            EFFECT_##effect == EFFECT_LAUNCH ? dispatch_shortcut(CALL_##name##suffix) : NULL; \
        if (real)                                                                             \
            return real forwarded;                                                            \
        struct invocation call = {.id = CALL_##name##suffix, .arguments = {__VA_ARGS__}};     \
        real = dispatch_begin(&call);                                                         \
        return real ? dispatch_end(&call, real forwarded) : call.status;                      \
    }
#include "common/calls/table.def"

void *const driver_hooks[CALL_COUNT] = {
#define CALL(name, suffix, ...) name##suffix,
#include "common/calls/table.def"
};
