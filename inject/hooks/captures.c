#include "inject/hooks/captures.h"

#include "inject/model/heap.h"
#include "inject/record/session.h"

struct capture {
    uint64_t stream, context;
    uint64_t graph; /* if the program supplied one */
    struct capture *next;
};

static struct capture *_Atomic first;

bool captures_open(void)
{
    return first != NULL;
}

static void begin(const struct invocation *call)
{
    struct capture *capture = heap_take(sizeof *capture);

    if (!capture) {
        session_note_gap(GAP_RECORDS);
        return;
    }
    *capture = (struct capture){invocation_stream(call), call->placement.context,
                                call->arguments.object, first};
    first = capture;
}

/* Ends those on the stream or in the context. Returns the graph of one of them. */
static uint64_t end(uint64_t stream, uint64_t context)
{
    struct capture *others = NULL;
    struct capture *next;
    uint64_t graph = 0;

    for (struct capture *capture = first; capture; capture = next) {
        next = capture->next;
        if (capture->stream == stream || (context && capture->context == context)) {
            graph = capture->graph;
            heap_give(capture);
        } else {
            capture->next = others;
            others = capture;
        }
    }
    first = others;
    return graph;
}

void captures_follow(struct recorder *recorder, const struct invocation *call)
{
    const struct call *row = &calls[call->id];
    bool accepted = call->status == CUDA_SUCCESS;

    if (row->effect == EFFECT_CAPTURE_BEGIN && accepted)
        begin(call);
    if (row->effect == EFFECT_RELEASE && row->kind == KIND_STREAM && accepted)
        end(call->arguments.object, 0);
    if (row->effect != EFFECT_CAPTURE_END || call->status == CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
        return;

    /* The driver destroys the graph of a capture that failed, even if it is the program's own. */
    struct release release = {KIND_GRAPH, end(invocation_stream(call), 0), call->ticket,
                              invocation_site(call), false};
    if (!accepted && release.id)
        ledger_release(&recorder->ledger, &release);
}

void captures_end_context(uint64_t context)
{
    end(0, context);
}

/* Waiting for a stream is not allowed while it captures, and that is all that this call does. */
void captures_spoil(const struct invocation *call)
{
    DRIVER_FUNCTION(cuStreamSynchronize);

    if (real && call->placement.captured)
        real(invocation_handle(call));
}
