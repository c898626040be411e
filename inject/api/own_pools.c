/* The cufault_pool_* functions of include/cufault.h, which has their contracts. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "inject/base/interposition.h"
#include "inject/pools/tensors.h"
#include "inject/state/journal.h"
#include "inject/state/session.h"

enum {
    SEARCHED_OBJECTS = 64 /* This bounds the search when other threads have made many meanwhile. */
};

/* The ledger's serial number at the thread's last question to each pool that has no block yet. */
static _Thread_local struct question {
    const struct tensor_pool *pool;
    uint64_t serial;
} questions[OPEN_REQUESTS];

EXPORT int cufault_pool_should_fail(const char *name, size_t size);
EXPORT void cufault_pool_alloc(const char *name, const void *block, size_t size);
EXPORT void cufault_pool_free(const char *name, const void *block);

/* Returns NULL outside a run. */
static const struct tensor_pool *pool_named(const char *name)
{
    return process_join_run() ? tensors_find_pool(name && *name ? name : "pool") : NULL;
}

static void note_question(const struct tensor_pool *pool)
{
    process_lock();
    questions[pool->number % OPEN_REQUESTS] = (struct question){pool, this_process.ledger.serial};
    process_unlock();
}

static bool contains(const struct object *object, uint64_t block)
{
    return kinds[object->kind].is_range && object->made_at &&
           block - (object->id & TENSOR_ADDRESS_MASK) < object->size;
}

/*
 * Memory that was made since the pool's question, and that holds its new block, is what the pool
 * has grown by. It may be the driver's, or a tensor of another pool. Its site is then the pool's.
 */
static void find_supply(const struct tensor_pool *pool, uint64_t block)
{
    struct question *question = &questions[pool->number % OPEN_REQUESTS];

    if (question->pool != pool)
        return;
    question->pool = NULL;
    process_lock();

    const struct object *object = TAILQ_LAST(&this_process.ledger.live, object_list);
    for (int i = 0; object && object->serial > question->serial && i < SEARCHED_OBJECTS; i++) {
        struct site_record *site = contains(object, block) ? journal_at(object->made_at) : NULL;

        if (site && !site->supplied_pool[0] && strcmp(site->pool, pool->name) != 0)
            snprintf(site->supplied_pool, sizeof site->supplied_pool, "%s", pool->name);
        object = TAILQ_PREV(object, object_list, link);
    }
    process_unlock();
}

EXPORT int cufault_pool_should_fail(const char *name, size_t size)
{
    int callers_errno = errno;
    const struct tensor_pool *pool = size ? pool_named(name) : NULL;
    bool fails = pool && tensors_should_fail(pool, size);

    if (pool && !fails)
        note_question(pool);
    errno = callers_errno;
    return fails;
}

/* No real block reaches the end of the address space, where other pools' blocks are filed. */
EXPORT void cufault_pool_alloc(const char *name, const void *block, size_t size)
{
    int callers_errno = errno;
    bool is_possible = size && size <= TENSOR_ADDRESS_MASK - (ID(block) & TENSOR_ADDRESS_MASK);
    const struct tensor_pool *pool = is_possible ? pool_named(name) : NULL;

    if (pool) {
        find_supply(pool, ID(block) & TENSOR_ADDRESS_MASK);
        tensors_add(pool, ID(block) & TENSOR_ADDRESS_MASK, size, CURRENT_DEVICE);
    }
    errno = callers_errno;
}

EXPORT void cufault_pool_free(const char *name, const void *block)
{
    int callers_errno = errno;
    const struct tensor_pool *pool = pool_named(name);

    if (pool)
        tensors_release(pool, ID(block) & TENSOR_ADDRESS_MASK);
    errno = callers_errno;
}
