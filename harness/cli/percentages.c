#include "harness/cli/percentages.h"

#include "common/sizes.h"
#include "harness/campaign/caps.h"

/* `*total` is 0 until the cards have been measured. */
static bool resolve(struct field field, const struct plan *plan, uint64_t *total)
{
    double percentage = cap_percentage(field.node);

    if (percentage <= 0)
        return true;
    if (!*total && !caps_measure_total(plan, field.node->place, total, field.error))
        return false;

    uint64_t bytes = (uint64_t)((double)*total * percentage / 100);
    node_respell(field.node, format("%" PRIu64 "MiB", most(bytes / MEBIBYTE, 1)));
    return true;
}

static bool resolve_cap(struct field field, struct plan *plan, uint64_t *total, struct cap *cap)
{
    return resolve(field, plan, total) && read_cap(field, cap);
}

bool percentages_resolve(const struct options *options, struct plan *plan, struct error *error)
{
    static const char *const of_squeeze[] = {"from", "to", "step"};
    struct field memory = {"memory", node_get(plan->node, "memory"), error};
    struct field option = options_field(options, "cap", error);
    uint64_t total = 0;

    if (!resolve_cap(option.node ? option : field_of(memory, "cap"), plan, &total,
                     &plan->memory.cap))
        return false;
    FOR_EACH (change, plan->memory.changes)
        if (!resolve_cap((struct field){"cap", node_get(change->node, "cap"), error}, plan, &total,
                         &change->cap))
            return false;
    for (size_t i = 0; i < COUNT_OF(of_squeeze); i++)
        if (!resolve_cap(options_field(options, of_squeeze[i], error), plan, &total,
                         &(struct cap){0}))
            return false;
    return true;
}
