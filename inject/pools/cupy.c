/*
 * CuPy takes each array from the method `malloc` of a pool, and gives it back when its memory
 * object is deallocated. Both get a hook in their type, and so in every pool and thread, as soon as
 * cupy.cuda.memory is imported. That is before CuPy makes its default pool.
 *
 * To fail an array, the hook does what the pool does when the driver has no memory, and raises
 * CuPy's exception. If the module is not as expected, the hooks pass every call on.
 */
#include "inject/pools/cupy.h"

#include <dlfcn.h>
#include <string.h>

#include "common/calls/statuses.h"
#include "common/rare.h"
#include "inject/pools/tensors.h"
#include "inject/python/extension.h"
#include "inject/rules/shortage.h"
#include "inject/state/session.h"

enum allocator {
    POOL,
    ASYNC_POOL,
    NO_POOL, /* This is only hooked under --no-cache. */
    ALLOCATORS
};

/* A forked child keeps all this. It is written before any hook is active. */
static struct {
    const struct tensor_pool *pool;
    void *module, *error_type, *get_device, *ptr_name;
    void *allocators[ALLOCATORS];
    void (*deallocators[ALLOCATORS])(void *memory);
    void *free;
    _Atomic bool is_active;
} cupy;

/* A pool may draw from another, whose blocks are then its cache and no arrays. */
static _Thread_local bool is_serving;

/* CuPy calls the method `free` of this object, whose release has been recorded already. */
static _Thread_local const void *deallocating;

/* `pool` is NULL for NO_POOL. */
struct request {
    enum allocator allocator;
    void *pool, *size;
    struct tensor_request tensor;
};

static bool succeeds(void *result)
{
    cpython.release(result);
    return result;
}

static void *call_in(const char *module_name, const char *function)
{
    void *module = cpython.import(module_name);
    void *result = module ? cpython.call_method(module, function, NULL) : NULL;

    cpython.release(module);
    return result;
}

/* Does what CuPy tries before it gives up. Returns false if that raises an exception. */
static bool make_room(const struct request *request)
{
    if (request->allocator == POOL)
        return succeeds(call_in("gc", "collect")) &&
               succeeds(cpython.call_method(request->pool, "free_all_blocks", NULL));
    if (request->allocator == NO_POOL)
        return true;

    void *stream = call_in("cupy.cuda.stream", "get_current_stream");
    bool has_waited = stream && succeeds(cpython.call_method(stream, "synchronize", NULL));
    cpython.release(stream);
    return has_waited;
}

/* With no pool, the exception is the one that a pool of just the live arrays would raise. */
static void *ask_pool(const struct request *request, const char *method, uint64_t without_pool)
{
    return request->pool ? cpython.call_method(request->pool, method, NULL)
                         : cpython.from_number((ssize_t)without_pool);
}

/* Only MemoryAsyncPool names the size as it was asked for. Returns NULL. */
RARE static void *raise_out_of_memory(const struct request *request)
{
    process_lock();

    uint64_t live_bytes = this_process.ledger.tensor_bytes;
    process_unlock();

    void *size = request->allocator == ASYNC_POOL
                     ? cpython.from_number((ssize_t)request->tensor.event.arguments.size)
                     : cpython.call_method(cupy.module, "_round_size", "(O)", request->size);
    void *total = size ? ask_pool(request, "total_bytes", live_bytes) : NULL;
    void *limit = total ? ask_pool(request, "get_limit", 0) : NULL;
    void *error = limit ? cpython.call_with(cupy.error_type, size, total, limit, NULL) : NULL;

    if (error)
        cpython.raise(cupy.error_type, error);
    cpython.release(error);
    cpython.release(limit);
    cpython.release(total);
    cpython.release(size);
    return NULL;
}

/* With no pool, CuPy would raise the runtime's error, which is not the one that programs catch. */
RARE static void translate_error(const struct request *request)
{
    void *type, *error, *traceback;

    cpython.take_error(&type, &error, &traceback);
    if (!error ||
        extension_take_number(cpython.attribute_named(error, "status")) != STATUS_OUT_OF_MEMORY) {
        cpython.restore_error(type, error, traceback);
        return;
    }
    cpython.release(traceback);
    cpython.release(error);
    cpython.release(type);
    raise_out_of_memory(request);
}

static void *call_real(const struct request *request)
{
    void *real = cupy.allocators[request->allocator];

    return request->pool ? cpython.call_with(real, request->pool, request->size, NULL)
                         : cpython.call_with(real, request->size, NULL);
}

/* The exception is set aside, because the commit may run a script. */
RARE static void commit_failure(struct request *request)
{
    void *type, *error, *traceback;

    cpython.take_error(&type, &error, &traceback);
    tensors_commit_failure(&request->tensor);
    cpython.restore_error(type, error, traceback);
}

/* If the request has been failed already, only a block that it gets after all is recorded. */
static void *take_block(struct request *request, bool was_failed)
{
    const struct arguments *asked = &request->tensor.event.arguments;

    is_serving = true;

    void *pointer = call_real(request);
    is_serving = false;

    ssize_t block = pointer ? extension_take_number(cpython.attribute(pointer, cupy.ptr_name)) : 0;
    if (block < 0)
        cpython.clear_error();
    if (block > 0 && was_failed)
        tensors_add(cupy.pool, (uint64_t)block, asked->size, asked->device);
    else if (block > 0)
        tensors_commit(&request->tensor, (uint64_t)block);
    else if (!was_failed)
        commit_failure(request);
    if (!pointer && request->allocator == NO_POOL)
        translate_error(request);
    return pointer;
}

/* Only a shortage gives way to the memory that the collection has freed. */
RARE static void *fail(struct request *request)
{
    const struct call_event *event = &request->tensor.event;
    struct refusal refusal;

    if (!make_room(request))
        return NULL;

    bool has_room =
        shortage_admits(CLASS_TENSOR, event->placement.card, event->arguments.size, &refusal) &&
        rooms_are_open(&this_process.ledger.rooms, CLASS_TENSOR);
    return has_room ? take_block(request, true) : raise_out_of_memory(request);
}

/* The question for the device starts CUDA, so a fork server stops before the first array. */
static void *serve(enum allocator allocator, void *pool, void *arguments, void *keywords)
{
    static char size_name[] = "size";
    static char *names[] = {size_name, NULL};
    struct request request = {.allocator = allocator, .pool = pool};

    if (!cpython.parse(arguments, keywords, "O:malloc", names, &request.size))
        return NULL;

    ssize_t size = cpython.to_number(request.size, NULL);
    if (size <= 0 || is_serving || !cupy.is_active || !process_join_run()) {
        cpython.clear_error();
        return call_real(&request);
    }

    ssize_t device = extension_take_number(cpython.call_with(cupy.get_device, NULL));
    if (device < 0)
        return NULL;
    if (tensors_decide(&request.tensor, cupy.pool, (uint64_t)size, (int)device))
        return take_block(&request, false);
    return fail(&request);
}

/* The first field of every memory object is its address, which is 0 once it has been given back. */
static void note_release(void *memory)
{
    uint64_t block = *(const uint64_t *)extension_fields(memory);

    if (block && cupy.is_active && process_join_run())
        tensors_release(cupy.pool, block);
}

static void deallocate(enum allocator allocator, void *memory)
{
    const void *outer = deallocating;

    note_release(memory);
    deallocating = memory;
    cupy.deallocators[allocator](memory);
    deallocating = outer;
}

static void *hook_free(void *memory, void *arguments, void *keywords)
{
    static char *names[] = {NULL};

    if (!cpython.parse(arguments, keywords, ":free", names))
        return NULL;
    if (memory != deallocating)
        note_release(memory);
    return cpython.call_with(cupy.free, memory, NULL);
}

#define HOOKS(name, allocator)                                                              \
    static void *allocate_##name(void *self, void *arguments, void *keywords)               \
    {                                                                                       \
        return serve(allocator, (allocator) == NO_POOL ? NULL : self, arguments, keywords); \
    }                                                                                       \
    static void deallocate_##name(void *memory)                                             \
    {                                                                                       \
        deallocate(allocator, memory);                                                      \
    }
HOOKS(pooled, POOL)
HOOKS(async, ASYNC_POOL)
HOOKS(plain, NO_POOL)

/* Returns NULL if the module has no such name. What it finds is kept for good. */
static void *find(const char *name)
{
    void *found = cpython.attribute_named(cupy.module, name);

    cpython.clear_error();
    return found;
}

/* The base class owns no memory, so any address can be tried on it. */
static bool has_address_first(void)
{
    const ssize_t sample = 0x12345678;
    void *memory = cpython.call_method(cupy.module, "BaseMemory", NULL);
    void *address = memory ? cpython.from_number(sample) : NULL;
    bool is_first = address && cpython.set_attribute(memory, "ptr", address) == 0 &&
                    *(const ssize_t *)extension_fields(memory) == sample;

    cpython.release(address);
    cpython.release(memory);
    return is_first;
}

static bool hook_memory(enum allocator allocator, const char *name, void (*hook)(void *))
{
    void *type = find(name);

    return type && extension_hook_deallocator(type, hook, &cupy.deallocators[allocator]);
}

static bool hook_method(const char *type_name, struct cpython_function *hook, void **original)
{
    void *type = find(type_name);

    return type && extension_hook_method(type, hook, original);
}

static bool hook_pools(void)
{
    static struct cpython_function free_pooled = {.name = "free", .function = hook_free};
    static struct cpython_function pooled = {.name = "malloc", .function = allocate_pooled};
    static struct cpython_function async = {.name = "malloc", .function = allocate_async};

    return hook_memory(POOL, "PooledMemory", deallocate_pooled) &&
           hook_memory(ASYNC_POOL, "MemoryAsync", deallocate_async) &&
           hook_method("PooledMemory", &free_pooled, &cupy.free) &&
           hook_method("MemoryPool", &pooled, &cupy.allocators[POOL]) &&
           hook_method("MemoryAsyncPool", &async, &cupy.allocators[ASYNC_POOL]);
}

/* set_allocator(None) chooses whatever the module has under this name. */
static bool hook_plain_allocator(void)
{
    static struct cpython_function plain = {.name = "_malloc", .function = allocate_plain};

    return hook_memory(NO_POOL, "Memory", deallocate_plain) &&
           extension_hook_function(cupy.module, &plain, &cupy.allocators[NO_POOL]);
}

static bool looks_right(void)
{
    void *pointer_type = find("MemoryPointer");

    return cupy.get_device && cupy.error_type && cupy.ptr_name && find("_round_size") &&
           pointer_type && succeeds(cpython.attribute(pointer_type, cupy.ptr_name)) &&
           has_address_first();
}

static void attach(void *module)
{
    if (cupy.module || !process_join_run())
        return;
    cupy.module = module;

    void *devices = cpython.import("cupy.cuda.device");
    cupy.get_device = devices ? cpython.attribute_named(devices, "get_device_id") : NULL;
    cpython.clear_error();
    cupy.error_type = find("OutOfMemoryError");
    cupy.ptr_name = cpython.intern("ptr");
    cupy.pool = tensors_find_pool("CuPy");
    cupy.is_active = cupy.pool && looks_right() && hook_pools() &&
                     (!session.run->plan.no_cache || hook_plain_allocator());
}

void *cupy_hook_for(void *initialiser)
{
    Dl_info library;

    return initialiser && dladdr(initialiser, &library) &&
                   strstr(library.dli_fname, "cupy/cuda/memory.")
               ? extension_await(initialiser, attach)
               : initialiser;
}
