#include "inject/record/moment.h"

#include "common/clock.h"
#include "common/sizes.h"

static uint64_t moment; /* 0 until the lock's holder asks */
static uint64_t latest;

uint64_t moment_exact(void)
{
    if (!moment)
        latest = moment = most(now(), latest);
    return moment;
}

uint64_t moment_rough(void)
{
    if (!moment)
        latest = moment = most(time_on(CLOCK_MONOTONIC_COARSE), latest + 1);
    return moment;
}

void moment_end(void)
{
    moment = 0;
}
