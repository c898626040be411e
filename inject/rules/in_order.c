#include "inject/rules/in_order.h"

#include "common/clock.h"
#include "inject/rules/arming.h"
#include "inject/rules/holds.h"

/* The work may need something that this thread has yet to do. */
#define LONGEST_WAIT (250 * MILLISECOND)
/* On a shared card, every wait may cost the other processes' turns. */
#define ALL_WAITS (5 * SECOND)

void in_order_await(const struct operation_record *operation, CUstream stream)
{
    if ((!session.run->plan.keeps_order && !arming_holds_host()) ||
        holds_note_operation(operation) || call_stream_role(operation->call) != ROLE_WORK ||
        this_process.captures || this_process.time_in_order >= ALL_WAITS)
        return;

    uint64_t patience = holds_limit_wait(LONGEST_WAIT);
    if (!patience)
        return;

    /* Another thread may begin a capture meanwhile, which a query would spoil. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    uint64_t start = now();

    driver_swap_capture_mode(&mode);
    /* Work that does not end may be behind a hold, by a flag or in a queue of the driver's. */
    if (!driver_stream_becomes_idle(stream, patience))
        holds_note_vain_wait(operation);
    driver_swap_capture_mode(&mode);
    this_process.time_in_order += now() - start;
}
