/* Words the misuses that the injector recorded. */
#include "harness/verdict/checks.h"

static const char *object_text(const struct misuse *misuse)
{
    const struct kind *kind = &kinds[misuse->made_at ? calls[misuse->made_at->call].kind : 0];

    if (kind->is_memory && misuse->bytes)
        return format("the %s of %s", kind->noun, format_size(misuse->bytes));
    return format("the %s", kind->noun);
}

static const char *describe(const struct misuse *misuse)
{
    const char *call = site_call_name(misuse->site);
    const char *object = object_text(misuse);

    switch (misuse->type) {
    case MISUSE_DOUBLE_FREE:
        return format("double free: %s of %s, already released", call, object);
    case MISUSE_INTERIOR_FREE:
        return format("interior free: %s of a pointer into %s", call, object);
    case MISUSE_MISMATCHED_FREE:
        return format("mismatched free: %s cannot release %s", call, object);
    case MISUSE_UNKNOWN_FREE:
        return format("mismatched free: %s of a pointer that CUDA did not allocate", call);
    case MISUSE_DOUBLE_REGISTRATION:
        return format("double registration: %s overlaps %s", call, object);
    case MISUSE_USE_AFTER_FREE:
        return format("use after free: %s on %s", call, object);
    default:
        return format("%s on memory whose allocation failed%s", call,
                      calls[misuse->site->call].effect == EFFECT_LAUNCH
                          ? "; an illegal address followed"
                          : "");
    }
}

static struct finding finding_for(const struct process *process, const struct misuse *misuse)
{
    struct finding finding = {
        .kind = FINDING_MISUSE,
        .message = describe(misuse),
        .bytes = misuse->bytes,
        .count = misuse->count,
        .stack = &misuse->site->stack,
        .process = process,
    };
    const char *made = misuse->type == MISUSE_USE_AFTER_FAILURE ? "failed" : "made";

    if (misuse->site->stack.library)
        finding.message = format("inside %s, %s", misuse->site->stack.library, finding.message);
    if (misuse->made_at)
        PUSH(finding.related, (struct related){made, &misuse->made_at->stack, NULL});
    if (misuse->freed_at)
        PUSH(finding.related, (struct related){"released", &misuse->freed_at->stack, NULL});
    return finding;
}

/* A library may try calls that it knows can fail, but not on the program's own objects. */
static bool is_librarys_own(const struct misuse *misuse)
{
    return misuse->site->stack.library && (!misuse->made_at || misuse->made_at->stack.library);
}

/* The injector records a library call's null operands even when no allocation has failed. */
static bool is_null_operand(const struct misuse *misuse)
{
    return misuse->type == MISUSE_USE_AFTER_FAILURE && call_api(misuse->site->call) != API_DRIVER;
}

static uint64_t count_null_operands(const struct run *run, const char *key)
{
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (misuse, process->misuses)
            if (is_null_operand(misuse) && same(site_key(misuse->site), key))
                count += misuse->count;
    return count;
}

/* A null operand that the program passes as often with no fault does not come from the fault. */
static bool is_usual_null_operand(const struct evidence *evidence, const struct misuse *misuse)
{
    if (!is_null_operand(misuse))
        return false;

    const char *key = site_key(misuse->site);
    return !misuse->made_at ||
           (evidence->baseline && count_null_operands(evidence->run, key) <=
                                      count_null_operands(evidence->baseline, key));
}

void check_misuse(const struct evidence *evidence, struct verdict *verdict)
{
    struct table seen = {0};

    FOR_EACH (process, evidence->run->processes)
        FOR_EACH (misuse, process->misuses)
            if (!is_usual_null_operand(evidence, misuse))
                findings_merge(&seen,
                               is_librarys_own(misuse) ? &verdict->notes : &verdict->findings,
                               format("%d %s", misuse->type, site_key(misuse->site)),
                               finding_for(process, misuse));
}
