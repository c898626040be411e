/*
 * A pool's blocks as a source of events. Each framework's hook and the functions of cufault.h come
 * here. The process has joined a run, and the caller does not hold its lock.
 */
#ifndef CUFAULT_INJECT_POOLS_TENSORS_H
#define CUFAULT_INJECT_POOLS_TENSORS_H

#include "inject/event/event.h"
#include "inject/stack/sites.h"

enum {
    CURRENT_DEVICE = -1, /* The device of the thread's context. */
    MAX_TENSOR_POOLS = 128,
};

/* Its blocks are filed under their plain addresses, as the driver's release of one may end it. */
extern const struct tensor_pool pytorch_pool;

/* The pool with this name, which is added if it is new. NULL, and a gap, if there are too many. */
const struct tensor_pool *tensors_find_pool(const char *name);

struct tensor_request {
    struct call_event event;
    bool is_recorded;
    uint64_t id;
};

/* Returns false if the pool is to act as if out of memory. Otherwise one of the next two follows.
 */
bool tensors_decide(struct tensor_request *request, const struct tensor_pool *pool, uint64_t size,
                    int device);
void tensors_commit(struct tensor_request *request, uint64_t block);
void tensors_commit_failure(struct tensor_request *request);

/*
 * These two are for a pool that asks and reports in separate calls. The block gets the site of the
 * thread's last question, if there was one.
 */
bool tensors_should_fail(const struct tensor_pool *pool, uint64_t size);
void tensors_add(const struct tensor_pool *pool, uint64_t block, uint64_t size, int device);

void tensors_release(const struct tensor_pool *pool, uint64_t block);

#endif
