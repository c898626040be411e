#include "harness/symbols/site_name.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "harness/util/escape.h"

#define END_OF_STACK "$"

/*
 * The scope is left out, because a compiler words it differently once it inlines a local function.
 */
static const char *plain_name(const struct frame *frame)
{
    const char *name = frame_name(frame);

    for (const char *scope; (scope = strstr(name, "::")) && scope[2];)
        name = scope + 2;
    return name;
}

/*
 * Consecutive frames with the same name count as one. That folds recursion, and the unnamed frames
 * of a stripped library, whose number changes with its version.
 */
static frame_list folded(const frame_list *all)
{
    frame_list frames = {0};

    FOR_EACH (frame, *all)
        if (frame == all->items || !same(plain_name(frame), plain_name(frame - 1)))
            PUSH(frames, *frame);
    return frames;
}

static const char *entry_of(const struct frame *frame, enum grouping grouping)
{
    if (grouping == BY_FUNCTION || frame_is_system(frame))
        return valid_utf8(plain_name(frame));
    return valid_utf8(format("%s %s", plain_name(frame), frame_place(frame)));
}

text_list site_name(const struct stack *stack, enum grouping grouping)
{
    frame_list frames = folded(&stack->frames);
    text_list entries = {0};

    FOR_EACH (frame, frames)
        PUSH(entries, entry_of(frame, grouping));
    if (!frames.count || stack->has_python_frames ||
        !same(frames.items[frames.count - 1].function, "main"))
        PUSH(entries, END_OF_STACK);
    return entries;
}

/*
 * True for an entry that ends in another line or offset than the frame's. A sweep's rule is matched
 * to every site, and this rules out most of them without a look at their names.
 */
static bool is_elsewhere(const char *entry, const struct frame *frame)
{
    const char *mark = strrchr(entry, frame->file ? ':' : '+');
    char *end = NULL;
    uint64_t place = mark ? strtoull(mark + 1, &end, frame->file ? 10 : 16) : 0;

    return mark && isdigit((unsigned char)mark[1]) && !*end &&
           place != (frame->file ? (uint64_t)frame->line : frame->offset);
}

static bool entry_matches(const char *entry, const struct frame *frame)
{
    if (is_elsewhere(entry, frame))
        return false;
    if (same(entry, entry_of(frame, BY_FUNCTION)))
        return true;
    return strpbrk(entry, ":+") &&
           (same(entry, frame->function) || same(entry, frame_place(frame)) ||
            same(entry, entry_of(frame, BY_LINE)));
}

static bool frames_match(const text_list *site, const frame_list *all)
{
    frame_list frames = folded(all);

    for (size_t i = 0; i < site->count; i++) {
        if (same(site->items[i], END_OF_STACK))
            return i == frames.count;
        if (i == frames.count || !entry_matches(site->items[i], &frames.items[i]))
            return false;
    }
    return true;
}

static bool names_runtime(const char *entry, const struct stack *stack)
{
    for (size_t i = 0; i < stack->runtime_frames; i++)
        if (entry_matches(entry, &stack->all.items[i]))
            return true;
    return false;
}

/* A plan may name the runtime's functions before the program's. This returns the rest. */
static text_list outside_runtime(text_list name, const struct stack *stack)
{
    if (!name.count || !starts_with(name.items[0] + strspn(name.items[0], "_"), "cuda"))
        return name;
    for (; name.count > 1 && names_runtime(name.items[0], stack); name.items++)
        name.capacity = --name.count;
    return name;
}

/* A plan may also name the interpreter's own functions. */
bool site_matches(const text_list *site, const struct stack *stack)
{
    text_list name = outside_runtime(*site, stack);

    return !name.count || frames_match(&name, &stack->frames) ||
           (stack->has_python_frames && frames_match(&name, &stack->native));
}

text_list stack_name(const struct stack *stack)
{
    text_list entries = {0};

    FOR_EACH (frame, stack->frames)
        PUSH(entries, entry_of(frame, BY_LINE));
    if (!entries.count)
        PUSH(entries, END_OF_STACK);
    return entries;
}

bool stack_has_name(const struct stack *stack, const text_list *whole_name)
{
    text_list name = outside_runtime(*whole_name, stack);

    if (!stack->frames.count)
        return name.count == 1 && same(name.items[0], END_OF_STACK);
    if (name.count != stack->frames.count)
        return false;
    for (size_t i = 0; i < name.count; i++)
        if (!entry_matches(name.items[i], &stack->frames.items[i]))
            return false;
    return true;
}

static bool function_matches(const char *glob, const char *name)
{
    while (name) {
        if (same(glob, name) || fnmatch(glob, name, 0) == 0)
            return true;
        name = strstr(name, "::");
        name = name ? name + 2 : NULL;
    }
    return false;
}

bool stack_is_inside(const struct stack *stack, const char *function)
{
    FOR_EACH (frame, stack->all)
        if (function_matches(function, frame->function))
            return true;
    return same(function, "backward") && stack_is_in_backward(stack);
}
