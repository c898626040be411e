#include "harness/plan/selector.h"

#include <fnmatch.h>
#include <string.h>

#include "harness/util/spelling.h"

/* Classes and prefixes of the plan format that this version has no hooks for. */
static const char *const reserved_names[] = {
    "launch",    "cufft*", "cudnn*", "cublas*",    "curand*",       "cusolver*",
    "cusparse*", "nccl*",  "nvml*",  "cu*Launch*", "cudaSetDevice",
};

static bool matches(const char *glob, const char *name)
{
    return fnmatch(glob, name, 0) == 0;
}

/* cuMemAlloc_v2 and cuMemAllocAsync_ptsz stand for every variant of their call. */
static const char *without_variant(const char *name)
{
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (same(calls[call].symbol, name))
            return calls[call].name;
    return name;
}

static bool matches_runtime_name(const char *glob, enum call_id call)
{
    text_list names = split(calls[call].runtime_names, ' ');

    FOR_EACH (name, names)
        if (matches(glob, *name))
            return true;
    return false;
}

static bool is_allowed(enum call_class class, enum selector_use use)
{
    return use == TO_AWAIT || class_can_fail(class);
}

static bool add_matches(struct selector *selector, const char *name, enum selector_use use)
{
    bool found = false;

    for (enum call_class class = 0; class < CLASS_NONE; class ++) {
        if (same(class_names[class], name) && is_allowed(class, use)) {
            selector->classes |= 1U << class;
            return true;
        }
    }
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        if (!is_allowed(calls[call].class, use))
            continue;
        if (matches(name, calls[call].name))
            call_set_add(&selector->by_driver_name, call);
        else if (matches_runtime_name(name, call))
            call_set_add(&selector->by_runtime_name, call);
        else
            continue;
        found = true;
    }
    return found;
}

static text_list valid_names(enum selector_use use)
{
    text_list names = {0};

    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        text_list runtime_names = split(calls[call].runtime_names, ' ');
        if (!is_allowed(calls[call].class, use))
            continue;
        if (calls[call].class != CLASS_NONE)
            add_once(&names, class_names[calls[call].class]);
        add_once(&names, calls[call].name);
        FOR_EACH (name, runtime_names)
            add_once(&names, *name);
    }
    return names;
}

static bool is_reserved(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(reserved_names); i++)
        if (matches(reserved_names[i], name))
            return true;
    return false;
}

bool selector_add(struct selector *selector, const char *name, enum selector_use use,
                  struct field field)
{
    const char *see = "'cufault calls' lists the calls and classes";
    const char *place = field.node->place;

    if (add_matches(selector, without_variant(name), use))
        return true;
    if (is_reserved(name) || add_matches(&(struct selector){0}, without_variant(name), TO_AWAIT))
        return FAIL_AT(field.error, place, "this version of cufault cannot %s '%s'; %s",
                       use == TO_FAIL ? "fail" : "see", name, see);
    if (strpbrk(name, "*?["))
        return FAIL_AT(field.error, place, "'%s' matches no call; %s", name, see);

    text_list names = valid_names(use);
    return FAIL_AT(field.error, place, "unknown call '%s'%s", name, suggest(name, &names, see));
}

bool selector_has_directly(const struct selector *selector, enum call_id call,
                           enum call_class class)
{
    return (selector->classes >> class & 1) || call_set_has(&selector->by_driver_name, call);
}

struct call_set selector_rows(const struct selector *selector)
{
    struct call_set rows = selector->by_runtime_name;

    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (selector_has_directly(selector, call, calls[call].class))
            call_set_add(&rows, call);
    return rows;
}
