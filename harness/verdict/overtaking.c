#include "harness/verdict/overtaking.h"

#include "harness/util/int_map.h"
#include "harness/util/pattern.h"
#include "harness/verdict/ordering.h"

enum {
    POLLS_OF_A_WAIT = 3
};

static const char words_of_a_timeout[] =
    "(?i)time.?out|timed.out|deadline|watchdog|too (slow|long)|\\bstall|not (done|ready|finished) "
    "(in|after|within)";

/* The operations of a process from a hold on. */
struct aftermath {
    const struct operation *hold, *end;
    const struct standing *standing; /* That of the hold, and then those of the others. */
};

static struct aftermath aftermath_of(const struct process *process, const struct operation *hold)
{
    const operation_list *all = &process->operations;
    const struct standing *standings = ordering_of(all, hold);

    if (!standings)
        return (struct aftermath){hold, hold, NULL};
    return (struct aftermath){hold, all->items + all->count, standings + (hold - all->items)};
}

static bool is_behind(const struct aftermath *after, const struct operation *operation)
{
    return after->standing[operation - after->hold].follows_mark;
}

static bool began_during_hold(const struct aftermath *after, const struct operation *operation)
{
    return !after->hold->log.ended_at || operation->log.begun_at < after->hold->log.ended_at;
}

/* Notes the work behind the hold under each of its blocks, and returns the first that the host
 * sees. */
static const struct operation *index_held_work(const struct aftermath *after, struct int_map *users,
                                               struct overtaking *found)
{
    const struct operation *hosts = NULL;

    for (const struct operation *next = after->hold; next < after->end && !found->awaiter; next++) {
        if (!is_behind(after, next))
            continue;
        if (operation_awaits(next) && !(call_is_poll(next->log.call) && next->log.status))
            found->awaiter = next;
        if (!operation_is_work(next) || found->awaiter)
            continue;
        found->last_held = next;
        hosts = !hosts && next->log.flags & OPERATION_TOUCHES_HOST ? next : hosts;
        for (size_t i = 0; i < OPERATION_BLOCKS && next->log.blocks[i]; i++)
            if (!int_map_get_pointer(users, next->log.blocks[i]))
                int_map_set_pointer(users, next->log.blocks[i], (void *)next);
    }
    return hosts;
}

/* The earliest work behind the hold wins, as the hold was put there for it. */
static void find_overtaker(const struct aftermath *after, struct int_map *users,
                           struct overtaking *found)
{
    for (const struct operation *next = after->hold;
         next < after->end && began_during_hold(after, next); next++) {
        if (!operation_is_work(next) || is_behind(after, next))
            continue;
        found->overtaker = found->overtaker ? found->overtaker : next;
        for (size_t i = 0; i < OPERATION_BLOCKS && next->log.blocks[i]; i++) {
            const struct operation *user = int_map_get_pointer(users, next->log.blocks[i]);

            if (user && !call_writes_one_range(user->log.call))
                PUSH(found->shared_blocks, next->log.blocks[i]);
            if (user && (!found->shares_memory || user < found->held)) {
                found->held = user;
                found->overtaker = next;
                found->shares_memory = true;
            }
        }
    }
}

static bool has_given_up_polling(const struct aftermath *after)
{
    uint64_t polls = 0;

    for (const struct operation *next = after->hold; next < after->end; next++) {
        if (!call_is_poll(next->log.call) || !is_behind(after, next))
            continue;
        if (!next->log.status)
            return false;
        polls += began_during_hold(after, next) ? 1 + next->log.repeats : 0;
    }
    return polls >= POLLS_OF_A_WAIT;
}

/*
 * A hold outlasts the host's own work. So a host that has not begun to wait by the hold's end was
 * waiting all along, such as for a flag in memory. What a pool asks is hidden from the program.
 */
static bool has_watched(const struct aftermath *after, const struct operation *awaiter)
{
    for (const struct operation *next = after->hold;
         next < after->end && began_during_hold(after, next); next++)
        if (call_is_poll(next->log.call) && (next->log.status || next->log.repeats) &&
            !(next->site && next->site->stack.cache))
            return true;
    return after->hold->log.ended_at && !(awaiter && began_during_hold(after, awaiter));
}

struct overtaking overtaking_during(const struct process *process, const struct operation *hold)
{
    struct aftermath after = aftermath_of(process, hold);
    struct overtaking found = {.was_given_up = has_given_up_polling(&after)};
    struct int_map users = {0};
    const struct operation *hosts = index_held_work(&after, &users, &found);

    found.was_watched = has_watched(&after, found.awaiter);
    find_overtaker(&after, &users, &found);
    int_map_free(&users);
    if (hosts && (!found.shares_memory || hosts < found.held)) {
        found.held = hosts;
        found.overtaker = NULL;
        found.shares_memory = false;
    } else if (found.overtaker && !found.held) {
        found.held = hold;
    }
    return found;
}

operation_list overtaking_waiters(const struct process *process, const struct operation *hold)
{
    struct aftermath after = aftermath_of(process, hold);
    operation_list waiters = {0};

    for (const struct operation *next = hold; next < after.end; next++)
        if (operation_awaits(next) && is_behind(&after, next) &&
            (!next->log.ended_at || (next->log.status && next + 1 == after.end)))
            PUSH(waiters, *next);
    return waiters;
}

bool overtaking_tells_of_a_timeout(const char *text)
{
    return text_matches(text, words_of_a_timeout);
}
