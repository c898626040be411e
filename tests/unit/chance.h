/* Seeded choices for property tests. */
#ifndef CUFAULT_TESTS_UNIT_CHANCE_H
#define CUFAULT_TESTS_UNIT_CHANCE_H

#include <stdbool.h>
#include <stdlib.h>

#include "common/hash.h"

/* Set it to the seed. */
static uint64_t chance;

static inline int below(int limit)
{
    chance = hash_mix(chance, 0);
    return (int)(chance % (uint64_t)limit);
}

static inline bool one_in(int count)
{
    return below(count) == 0;
}

/* How many cases each property is tried on. */
static inline uint64_t seed_count(void)
{
    const char *given = getenv("CUFAULT_TEST_SEEDS");

    return given ? strtoull(given, NULL, 10) : 3000;
}

#endif
