#include "harness/symbols/stack.h"

#include <ctype.h>

/* An interpreter that is built for tail calls has a function for each instruction. */
static bool is_evaluation(const struct frame *frame)
{
    return starts_with(frame->function, "_PyEval_") ||
           starts_with(frame->function, "PyEval_Eval") ||
           starts_with(frame->function, "_TAIL_CALL_");
}

/* The interpreter's own frames are left out, because they change as it warms up. */
static bool is_machinery(const struct frame *frame)
{
    const char *module = frame->module ? file_name(frame->module) : "";

    return frame_is_system(frame) || starts_with(module, "python") ||
           starts_with(module, "libpython") || starts_with(module, "_ctypes.") ||
           starts_with(module, "libffi") || starts_with(frame->function, "_Py");
}

/* The Python package calls a function from several of its lines, which must not make other sites.
 */
static bool is_cufaults_own(const struct frame *frame)
{
    return strstr(frame->file, "/cufault/_sweep.py") || strstr(frame->file, "/cufault/_pools.py");
}

/* Returns the native frames that Python called, then Python's, then whatever lies further out. */
static frame_list python_merge(const frame_list *native, const frame_list *python)
{
    frame_list frames = {0};
    size_t inner = 0;

    for (; inner < native->count && !is_evaluation(&native->items[inner]); inner++)
        if (!is_machinery(&native->items[inner]))
            PUSH(frames, native->items[inner]);
    FOR_EACH (frame, *python)
        PUSH(frames, *frame);
    for (size_t i = inner; i < native->count; i++)
        if (!is_machinery(&native->items[i]))
            PUSH(frames, native->items[i]);
    return frames;
}

const char *stack_key(const struct stack *stack, bool whole_paths)
{
    text_list places = {0};

    FOR_EACH (frame, stack->frames) {
        const char *path = frame->file ? frame->file : frame->module;
        if (!frame_is_system(frame))
            PUSH(places, format("%s %s %s", frame_name(frame), frame_place(frame),
                                whole_paths && path ? path : ""));
    }
    return join(&places, "\n");
}

static bool has_runtime_name(const struct frame *frame)
{
    const char *name = frame->function;
    return starts_with(name, "__cuda") ||
           (starts_with(name, "cuda") && isupper((unsigned char)name[4]));
}

static bool in_shared_runtime(const struct frame *frame)
{
    return frame_in_module(frame, "libcudart.so") || frame_in_module(frame, "libcudart-") ||
           frame_in_module(frame, "libcuda.so");
}

/* The static runtime gives its inner functions hashed names. Older versions number them. */
static bool in_static_runtime(const struct frame *frame)
{
    return starts_with(frame->function, "libcudart_static_") ||
           (starts_with(frame->function, "__cudart") && isdigit((unsigned char)frame->function[8]));
}

/* True for the C++ overloads in cuda_runtime.h, which are compiled into the program. */
static bool is_overload(const struct frame *frame, const struct frame *callee)
{
    if (frame->file)
        return same(file_name(frame->file), "cuda_runtime.h");
    return has_runtime_name(frame) && same(frame->function, callee->function);
}

/* The program's own cudaCheck() or cudaMallocOrDie() must not be taken for the runtime. */
static size_t count_runtime_frames(const frame_list *all)
{
    const struct frame *frames = all->items;
    size_t count = 0;

    for (size_t i = 0; i < all->count; i++)
        if (in_shared_runtime(&frames[i]) || in_static_runtime(&frames[i]))
            count = i + 1;

    bool entry_follows = count == 0 || in_static_runtime(&frames[count - 1]);
    if (entry_follows && count < all->count && has_runtime_name(&frames[count]) &&
        !frames[count].file)
        count++;
    while (count && count < all->count && is_overload(&frames[count], &frames[count - 1]))
        count++;
    return count;
}

struct stack stack_from_frames(frame_list all)
{
    size_t skipped = count_runtime_frames(&all);
    struct stack stack = {.all = all, .runtime_frames = skipped};
    frame_list python = {0};

    for (size_t i = 0; i < skipped; i++) {
        if (has_runtime_name(&all.items[i]))
            stack.entry = all.items[i].function;
        stack.through_shared_runtime |= frame_in_module(&all.items[i], "libcudart");
    }
    /* The functions of cufault.h are compiled into the program. */
    while (skipped < all.count && starts_with(all.items[skipped].function, "cufault_pool_"))
        skipped++;
    for (size_t i = skipped; i < all.count && !all.items[i].is_python; i++) {
        PUSH(stack.native, all.items[i]);
        /* The interpreter may be running code here even if its frames could not be read. */
        stack.in_python |= is_evaluation(&all.items[i]);
        if (same(all.items[i].function, "main"))
            break;
    }
    FOR_EACH (frame, all)
        if (frame->is_python && !is_cufaults_own(frame))
            PUSH(python, *frame);
    stack.has_python_frames = python.count > 0;
    stack.in_python |= stack.has_python_frames;
    stack.frames = python.count ? python_merge(&stack.native, &python) : stack.native;
    stack.library = find_library(&stack.native);
    stack.cache = find_cache(&stack.native, &python);
    return stack;
}

struct stack stack_of_waiter(frame_list all, const char **call)
{
    *call = NULL;
    while (all.count > 1 &&
           (frame_is_system(all.items) || frame_in_module(all.items, "libcuda.so"))) {
        *call = all.items->function;
        all.items++;
        all.capacity = --all.count;
    }

    struct stack stack = stack_from_frames(all);
    *call = stack.entry ? stack.entry : *call;
    *call = *call ? *call + strspn(*call, "_") : NULL;
    return stack;
}

const char *stack_library_of(const struct stack *stack, enum call_id call)
{
    return stack->library || !api_is_library(call_api(call)) ? stack->library
                                                             : api_names[call_api(call)];
}

bool stack_is_runtimes_own(const struct stack *stack, enum call_id call)
{
    enum object_kind kind = calls[call].kind;

    /* In a stripped program the static runtime has no name, but it makes this one call. */
    if (call == CALL_cuLibraryLoadData && !stack->runtime_frames)
        return stack->frames.count && !stack->frames.items[0].function;
    return (kind == KIND_MODULE || kind == KIND_LIBRARY || kind == KIND_LINK) &&
           stack->runtime_frames && !starts_with(stack->entry, "cudaLibraryLoad");
}

bool stack_is_in_backward(const struct stack *stack)
{
    FOR_EACH (frame, stack->native)
        if (starts_with(frame->function, "torch::autograd::Engine::"))
            return true;
    return false;
}

bool stack_frame_is_programs(const struct stack *stack, const struct frame *frame)
{
    if (!frame->is_python)
        return !frame_is_plumbing(frame) && !frame_is_pytorchs(frame) &&
               (frame->file || !(stack->library || stack->cache));
    /* An installed package is the program itself if no script has called it. */
    FOR_EACH (other, stack->frames)
        if (other->is_python && !frame_is_installed_python(other))
            return !frame_is_installed_python(frame);
    return true;
}

struct stack stack_outside_library(const struct stack *stack)
{
    struct stack outer = {.frames = stack->frames};

    while (outer.frames.count > 1 && find_library(&outer.frames)) {
        outer.frames.items++;
        outer.frames.capacity = --outer.frames.count;
    }
    return outer;
}

bool stack_is_frameworks(const struct stack *stack)
{
    struct stack outer = stack_outside_library(stack);

    return outer.frames.count &&
           (frame_is_installed(outer.frames.items) || frame_is_pytorchs(outer.frames.items));
}

size_t stack_shared_callers(const struct stack *one, const struct stack *other)
{
    size_t count = 0;

    while (count < one->frames.count && count < other->frames.count &&
           frame_is_same_place(&one->frames.items[one->frames.count - 1 - count],
                               &other->frames.items[other->frames.count - 1 - count]))
        count++;
    return count;
}

const struct cache *stack_pool(const struct stack *stack)
{
    return stack->is_uncached || stack->is_tensor ? NULL : stack->cache;
}

bool stack_serves_tensors(const struct stack *stack, enum call_class class)
{
    return (class == CLASS_ALLOC || class == CLASS_MAP) && stack->cache && !stack->library &&
           (cache_serves_tensors(stack->cache, &stack->native) ||
            (stack->is_uncached && stack->cache->tensor_function));
}

bool stack_is_judged(const struct stack *stack, enum call_id call)
{
    return !stack->library && !stack_pool(stack) && !stack_is_runtimes_own(stack, call);
}

const char *stack_call_name(const struct stack *stack, enum call_id call)
{
    return starts_with(stack->entry, "cuda") ? stack->entry : calls[call].name;
}
