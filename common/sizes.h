/* Arithmetic on byte counts. */
#ifndef CUFAULT_COMMON_SIZES_H
#define CUFAULT_COMMON_SIZES_H

#include <stdint.h>

#define MEBIBYTE (UINT64_C(1) << 20)

/* The unit in which the driver takes device memory. */
#define DEVICE_PAGE (2 * MEBIBYTE)

/* The unit in which a stream-ordered pool grows. */
#define POOL_STEP (32 * MEBIBYTE)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* How far `value` is above `limit`, or 0. */
static inline uint64_t sub_sat(uint64_t value, uint64_t limit)
{
    return value - min_u64(value, limit);
}

static inline uint64_t rounded_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* The largest unit that divides the size. `*bytes` becomes the number of those. */
static inline const char *exact_unit(uint64_t *bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB"};
    unsigned unit = 0;

    for (; unit + 1 < sizeof units / sizeof *units && *bytes && *bytes % 1024 == 0; unit++)
        *bytes /= 1024;
    return units[unit];
}

#endif
