#include "inject/rules/shortage.h"

#include "common/rare.h"

static struct rooms *const rooms = &this_process.ledger.rooms;

static bool lasts_by_plan(enum call_class class)
{
    const struct triggers *triggers = &this_process.triggers;

    for (uint32_t i = 0; i < triggers->plan->rule_count; i++)
        if (rule_set_has(&this_process.shortage_causes[class].rules, i) &&
            !triggers_is_closed(triggers, i))
            return true;
    return false;
}

/* An `until` may be a time, which nothing announces. So a shortage ends when it is next looked at.
 */
static bool lasts(enum call_class class)
{
    ASSERT_LOCKED();
    if (rooms_are_open(rooms, class) && !this_process.shortage_causes[class].is_armed &&
        !lasts_by_plan(class))
        rooms_close(rooms, class);
    return rooms_are_open(rooms, class);
}

static struct shortage_causes *start(enum call_class class)
{
    if (!lasts(class))
        this_process.shortage_causes[class] = (struct shortage_causes){0};
    rooms_open(rooms, class, this_process.ledger.serial);
    return &this_process.shortage_causes[class];
}

RARE void shortage_start(enum call_class class, uint32_t rule)
{
    if (class_takes_memory(class))
        rule_set_add(&start(class)->rules, rule);
}

RARE void shortage_start_armed(enum call_class class)
{
    if (class_takes_memory(class))
        start(class)->is_armed = true;
}

void shortage_lift_armed(void)
{
    for (int class = 0; class < MEMORY_CLASSES; class ++)
        this_process.shortage_causes[class].is_armed = false;
}

RARE bool shortage_admits(enum call_class class, int card, uint64_t size, struct refusal *refusal)
{
    process_lock();

    bool fits = !lasts(class) || size <= rooms_left(rooms, class, card);
    if (!fits)
        *refusal = (struct refusal){
            .cause = REFUSED_BY_SHORTAGE,
            .card = card,
            .size = size,
            .need = size,
            .room = rooms_left(rooms, class, card),
            .is_armed = !lasts_by_plan(class),
        };
    process_unlock();
    return fits;
}

static uint64_t limit_by(enum call_class class, int card)
{
    return lasts(class) ? rooms_left(rooms, class, card) : UINT64_MAX;
}

RARE uint64_t shortage_free_bytes(int card)
{
    process_lock();

    uint64_t bytes = min_u64(limit_by(CLASS_ALLOC, card), limit_by(CLASS_TENSOR, card));
    process_unlock();
    return bytes;
}
