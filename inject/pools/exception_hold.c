#include "inject/pools/exception_hold.h"

#include <stdlib.h>

#include "common/rare.h"
#include "inject/python/interpreter.h"
#include "inject/state/journal.h"
#include "inject/state/process_state.h"

enum {
    MOST_SEARCHES = 4 /* A search may walk all of the program's objects. */
};

/* This is the result of exception_hold.py. */
struct holdings {
    uint64_t has_graph, held_count;
    uint64_t addresses[];
};

struct retry {
    struct site_record *site;
    uint64_t size;
};

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;

    return (a > b) - (a < b);
}

/* Returns the amount that the tensor belongs to, or NULL if the exception does not hold it. */
static struct amount *amount_for(const struct object *tensor, const struct holdings *holdings,
                                 size_t live_count)
{
    struct site_record *site = journal_at(tensor->made_at);
    const uint64_t *live = holdings->addresses + holdings->held_count;
    uint64_t address = tensor->id & TENSOR_ADDRESS_MASK;

    if (bsearch(&address, holdings->addresses, holdings->held_count, sizeof address,
                compare_addresses))
        return &site->exception_hold.direct;
    if (holdings->has_graph &&
        !bsearch(&address, live, live_count, sizeof address, compare_addresses))
        return &site->exception_hold.indirect;
    return NULL;
}

static void search(void *data)
{
    const struct retry *retry = data;
    struct address_range result = interpreter_run(exception_hold_script);
    const struct holdings *holdings =
        (const void *)result.start; // NOLINT(performance-no-int-to-ptr)
    const struct object *object;

    if (result.end == result.start)
        return;

    size_t count = (result.end - result.start - sizeof *holdings) / sizeof(uint64_t);
    process_lock();
    TAILQ_FOREACH(object, &this_process.ledger.live, link)
    {
        struct amount *amount = object->kind == KIND_TENSOR && object->made_at
                                    ? amount_for(object, holdings, count - holdings->held_count)
                                    : NULL;

        if (!amount)
            continue;
        *amount = amount_add(*amount, (struct amount){1, object->size});
        retry->site->exception_hold.refused = retry->size;
        this_process.exception_searches = MOST_SEARCHES;
    }
    process_unlock();
}

RARE void exception_hold_record(struct site_record *retry, uint64_t size)
{
    if (this_process.exception_searches < MOST_SEARCHES &&
        this_process.exception_searches++ < MOST_SEARCHES)
        interpreter_call_here(search, &(struct retry){retry, size});
}
