#include "inject/record/stack.h"

#include <link.h>
#include <unwind.h>

/* The bounds of the injector's code, from the linker. */
extern const char code_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char code_end[] __asm__("__etext") __attribute__((visibility("hidden")));

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct raw_stack *stack = data;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);

    if (!address)
        return _URC_END_OF_STACK;
    if (address < (uintptr_t)code_start || address >= (uintptr_t)code_end)
        stack->words[stack->count++] = interrupted ? address : address - 1;
    return stack->count == MAX_FRAMES ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static int read_unloads(struct dl_phdr_info *info, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = info->dlpi_subs;
    return 1;
}

void stack_capture(struct raw_stack *stack)
{
    stack->count = 0;
    dl_iterate_phdr(read_unloads, &stack->unloads);
    _Unwind_Backtrace(add_frame, stack);
}
