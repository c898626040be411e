#include "inject/model/growth.h"

void growth_sample(struct growth *growth, uint64_t iteration, struct amount live)
{
    bool has_bytes = live.bytes || growth->last.bytes;
    bool rose = has_bytes ? live.bytes > growth->last.bytes : live.count > growth->last.count;

    if (iteration <= WARM_UP_ITERATIONS)
        growth->warm = live;
    else
        growth->rises += rose;
    growth->last = live;
}
