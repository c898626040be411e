#include "inject/rules/in_order.h"

#include "common/clock.h"
#include "inject/rules/arming.h"

/* The work may need something that this thread has yet to do. */
#define LONGEST_WAIT (250 * MILLISECOND)
/* On a shared card, every wait may cost the other processes' turns. */
#define ALL_WAITS (5 * SECOND)

void in_order_await(struct stream_call call)
{
    if ((!session.run->plan.keeps_order && !arming_holds_host()) ||
        call_stream_role(call.call) != ROLE_WORK || this_process.hold_count ||
        this_process.captures || this_process.time_in_order >= ALL_WAITS)
        return;

    /* Another thread may begin a capture meanwhile, which a query would spoil. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    uint64_t start = now();

    driver_swap_capture_mode(&mode);
    driver_stream_becomes_idle(call.stream, LONGEST_WAIT);
    driver_swap_capture_mode(&mode);
    this_process.time_in_order += now() - start;
}
