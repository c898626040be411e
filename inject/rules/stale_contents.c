#include "inject/rules/stale_contents.h"

#include <string.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "inject/base/own_memory.h"
#include "inject/base/raw_malloc.h"

/* Earlier work may be waiting for something that this thread has yet to do. */
#define LONGEST_WAIT (5 * SECOND)

enum {
    MOST_BYTES = 64 << 20, /* Only so much of a larger block is overwritten. */
    PART_BYTES = 1 << 20,
    FREED_BYTE = 0xff, /* A float reads as NaN, and an integer as -1. */
};

/* Returns the live block that has the whole range. Its kind is KIND_NONE if there is none. */
static struct object block_with(uint64_t address, uint64_t size)
{
    struct object found = {.kind = KIND_NONE};

    process_lock();
    for (int i = 0; i < 2 && found.kind == KIND_NONE; i++) {
        const struct object *block =
            ledger_find(&this_process.ledger, i ? KIND_MAPPING : KIND_DEVICE, address, 0);

        if (block && block->state == OBJECT_LIVE && size <= block->id + block->size - address)
            found = *block;
    }
    process_unlock();
    return found;
}

static bool copy_now(uint64_t to, uint64_t from, size_t size, CUstream stream)
{
    DRIVER_FUNCTION(cuMemcpyAsync);
    return real && real(to, from, size, stream) == CUDA_SUCCESS &&
           driver_stream_becomes_idle(stream, LONGEST_WAIT);
}

/* A source that the ledger lacks is pageable memory, or an address that the call will refuse. */
static bool read_source(unsigned char *to, uint64_t from, size_t size, CUstream stream)
{
    return block_with(from, size).kind == KIND_NONE
               ? own_memory_read(to, from, size) == (ssize_t)size
               : copy_now(ID(to), from, size, stream);
}

/* True if the call writes one range of known memory, and reads nothing of that range. */
static bool writes_one_range(const struct stream_call *call, uint64_t size)
{
    bool overlaps = call->source < call->object + size && call->object < call->source + size;

    return call_writes_one_range(call->call) &&
           (call->source == NO_OPERAND ? call_is_set(call->call) : !overlaps) &&
           block_with(call->object, size).kind != KIND_NONE;
}

/*
 * A part that differs from its new contents is left alone. An early read shows there anyway, and
 * the program may have put a value there for which it polls.
 */
static bool overwrite_part(const struct stream_call *call, uint64_t at, size_t size,
                           unsigned char *old, unsigned char *new)
{
    if ((!call_is_set(call->call) && !read_source(new, call->source + at, size, call->stream)) ||
        !copy_now(ID(old), call->object + at, size, call->stream))
        return false;
    if (memcmp(old, new, size) != 0)
        return true;
    /* This changes every byte, and also the truth of a flag. */
    for (size_t i = 0; i < size; i++)
        old[i] = old[i] ? 0 : UINT8_MAX;
    return copy_now(call->object + at, ID(old), size, call->stream);
}

void stale_overwrite_target(struct stream_call call, uint64_t size, uint32_t fill)
{
    if (this_process.captures || !writes_one_range(&call, size) ||
        !driver_stream_becomes_idle(call.stream, LONGEST_WAIT))
        return;

    unsigned char *parts = raw_malloc((size_t)2 * PART_BYTES);
    uint64_t end = min_u64(size, MOST_BYTES);
    if (!parts)
        return;
    for (size_t at = 0; at < PART_BYTES; at += sizeof fill)
        memcpy(parts + PART_BYTES + at, &fill, sizeof fill);
    for (uint64_t at = 0; at < end; at += PART_BYTES)
        if (!overwrite_part(&call, at, min_u64(end - at, PART_BYTES), parts, parts + PART_BYTES))
            break;
    raw_free(parts);
}

static bool wait_for_context(void)
{
    DRIVER_FUNCTION(cuCtxSynchronize);
    return real && real() == CUDA_SUCCESS;
}

static bool is_in_current_context(CUstream stream)
{
    DRIVER_FUNCTION(cuStreamGetCtx);
    CUcontext context = NULL;

    return real && real(stream, &context) == CUDA_SUCCESS && context == driver_current_context();
}

static void enqueue_set(const struct object *block, CUstream stream)
{
    DRIVER_FUNCTION(cuMemsetD8Async);
    if (real)
        real(block->id, FREED_BYTE, min_u64(block->size, MOST_BYTES), stream);
}

/* A stream-ordered free gets the set before it on its stream. A plain free waits for all work. */
void stale_overwrite_freed(struct stream_call call)
{
    enum object_kind kind = calls[call.call].kind;
    if (this_process.captures || (kind != KIND_DEVICE && kind != KIND_ASYNC))
        return;

    struct object block = block_with(call.object, 1);
    if (block.kind != kind || block.id != call.object || block.on_host ||
        block.device != driver_current_device())
        return;
    if (kind == KIND_ASYNC && is_in_current_context(call.stream)) {
        enqueue_set(&block, call.stream);
    } else if (kind == KIND_DEVICE && block.context == ID(driver_current_context()) &&
               wait_for_context()) {
        enqueue_set(&block, CU_STREAM_LEGACY);
        wait_for_context();
    }
}
