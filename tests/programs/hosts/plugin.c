/* Built twice, with two NAMEs. The two have the same code at the same offsets. */
#include "tests/programs/hosts/take.h"

uintptr_t enter(size_t kib);

static uintptr_t NAME(size_t kib)
{
    return take(kib);
}

uintptr_t enter(size_t kib)
{
    return NAME(kib);
}
