#include "inject/model/growth.h"

void growth_sample(struct growth *growth, uint64_t iteration, struct growth_sample sample)
{
    struct amount live = sample.live;
    bool rose =
        live.bytes > growth->last.bytes || (sample.by_count && live.count > growth->last.count);
    bool thwarted = sample.failures > growth->failures && live.bytes == growth->last.bytes &&
                    sample.calls - growth->calls == sample.failures - growth->failures;

    if (iteration <= WARM_UP_ITERATIONS) {
        growth->warm = live;
    } else if (rose) {
        growth->rises++;
        growth->risen = live;
    } else if (thwarted) {
        growth->thwarted++;
    }
    if (rose || thwarted)
        growth->last_busy = iteration;
    growth->last = live;
    growth->calls = sample.calls;
    growth->failures = sample.failures;
}
