"""Sums an array, in a smaller type if the large one does not fit."""

import cupy

try:
    ones = cupy.ones(1 << 27, dtype=cupy.int64)
except cupy.cuda.memory.OutOfMemoryError:
    print("caught out of memory")
    ones = cupy.ones(1 << 27, dtype=cupy.int8)
print("sum:", int(ones.sum()))
