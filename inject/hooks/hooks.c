#include "inject/hooks/hooks.h"

#include "inject/hooks/dispatch.h"
#include "inject/hooks/express.h"

static inline struct express_call express_from(enum call_id id, struct arguments given)
{
    return (struct express_call){.id = id,
                                 .kind = calls[id].kind,
                                 .is_release = calls[id].effect == EFFECT_RELEASE,
                                 .out = given.out,
                                 .object = given.object,
                                 .source = given.source,
                                 .size = given.size,
                                 .stream = given.stream};
}

/* With all but the long way inlined, the compiler keeps only the steps that a row can take. */
#define CALL(name, suffix, since, class, effect, kind, output, statuses, runtime, parameters, \
             forwarded, ...)                                                                  \
    EXPORT __attribute__((flatten)) CUresult name##suffix parameters                          \
    {                                                                                         \
        const enum call_id id = CALL_##name##suffix;                                          \
        __typeof__(name##suffix) *real;                                                       \
                                                                                              \
        if (EFFECT_##effect == EFFECT_LAUNCH && (real = dispatch_shortcut(id)))               \
            return real forwarded;                                                            \
        if (express_takes(id)) {                                                              \
            struct express_call brief = express_from(id, (struct arguments){__VA_ARGS__});    \
            if ((real = express_begin(&brief)))                                               \
                return express_end(&brief, real forwarded);                                   \
        }                                                                                     \
        struct invocation call = {.id = id, .arguments = {__VA_ARGS__}};                      \
        real = dispatch_begin(&call);                                                         \
        return real ? dispatch_end(&call, real forwarded) : call.status;                      \
    }
#include "common/calls/table.def"

void *const driver_hooks[CALL_COUNT] = {
#define CALL(name, suffix, ...) name##suffix,
#include "common/calls/table.def"
};
