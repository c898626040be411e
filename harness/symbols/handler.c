#include "harness/symbols/handler.h"

#include "harness/symbols/python_source.h"
#include "harness/util/pattern.h"

static const struct handler *describe(struct frame frame, struct except_clause clause,
                                      size_t callers)
{
    struct handler *handler = NEW(struct handler);
    frame_list frames = {0};

    frame.line = clause.line;
    PUSH(frames, frame);
    *handler = (struct handler){
        .stack = stack_from_frames(frames),
        .key = format("%s %s", frame_name(&frame), frame_place(&frame)),
        .callers = callers,
        .lowers_batch_size =
            frame_is_installed_python(&frame) && text_matches(clause.text, "(?i)batch.?size"),
    };
    return handler;
}

const struct handler *handler_find(const struct stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        struct except_clause clause =
            frame->is_python ? python_handler_around(frame) : (struct except_clause){0};

        if (clause.line)
            return describe(*frame, clause, stack->frames.count - i);
    }
    return NULL;
}
