#include "tests/programs/hosts/blind.h"

void blind(size_t kib, callee *next)
{
    next(kib);
}
