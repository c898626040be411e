/*
 * What planning a transform allocates, and the status when each allocation fails. They are cuFFT
 * 12's for 1,000,003 points and for 256 x 256 x 256; other sizes are scaled from those.
 */
#ifndef CUFAULT_SIM_LIBRARIES_FFT_MEMORY_H
#define CUFAULT_SIM_LIBRARIES_FFT_MEMORY_H

#include <cufft.h>

#include "sim/libraries/library.h"

#pragma GCC visibility push(hidden)

struct shape {
    size_t awkward; /* the padded length of a side that has a large prime factor, or 0 */
    size_t element, transforms;
};

cufftResult fft_measure(struct shape *shape, int rank, const long long *sides, long long batch,
                        bool is_double);
size_t fft_area_bytes(const struct shape *shape);
cufftResult fft_allocate(struct handle *plan, const struct shape *shape, bool with_area);

#pragma GCC visibility pop

#endif
