/*
 * A short way for the commonest allocation: one that no rule names, and that the driver puts where
 * a block was freed. All that the long way would ask and work out is in that block's entry. The
 * call is made first, and if it turns out otherwise it takes the long way after all.
 */
#ifndef CUFAULT_INJECT_HOOKS_EXPRESS_H
#define CUFAULT_INJECT_HOOKS_EXPRESS_H

#include "inject/hooks/driver.h"

/* What there is to these calls' arguments. */
struct express_call {
    enum call_id id;
    enum object_kind kind;
    bool is_release;
    void *out;
    uint64_t object, source, size;
    CUstream stream;

    /* Set by express_begin(). */
    uint64_t ticket;
    struct pool *pool; /* in which the block has been promised room, or NULL */
    uint64_t reserve;  /* of that pool */
};

static inline bool express_takes(enum call_id call)
{
    switch (call) {
    case CALL_cuMemAlloc_v2:
    case CALL_cuMemAllocAsync:
    case CALL_cuMemAllocAsync_ptsz:
    case CALL_cuMemAllocFromPoolAsync:
    case CALL_cuMemAllocFromPoolAsync_ptsz:
    case CALL_cuMemFree_v2:
    case CALL_cuMemFreeAsync:
    case CALL_cuMemFreeAsync_ptsz:
        return true;
    default:
        return false;
    }
}

/* The function to call, or NULL if the call has to take the long way from the start. */
void *express_begin(struct express_call *call);

/* Takes the real call's status, and returns the one for the program. */
CUresult express_end(const struct express_call *call, CUresult status);

#endif
