#include "inject/record/stack.h"

#include <unwind.h>

#include "inject/record/segments.h"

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

void stack_capture(struct raw_stack *stack)
{
    stack->count = 0;
    stack->unloads = segments_changes().unloads;
    _Unwind_Backtrace(add_frame, stack);
}
