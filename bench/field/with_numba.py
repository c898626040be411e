"""The field trial's operations for Numba."""

from typing import Any

import numpy as np
from careful import Framework, Work, floats, integers, main, operation

# numba-cuda, up to 0.30.4 at least, registers an overload of this alias, which NumPy 2.5 removed.
if not hasattr(np, "row_stack"):
    vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)

from numba import cuda

COUNT = 1 << 18
BLOCK = 256


def double(source: Any, target: Any) -> None:
    i = cuda.grid(1)
    if i < source.size:
        target[i] = 2 * source[i]


def count_values(values: Any, counts: Any) -> None:
    i = cuda.grid(1)
    if i < values.size:
        cuda.atomic.add(counts, values[i], 1)


def to_host(result: Any) -> Any:
    return result.copy_to_host() if hasattr(result, "copy_to_host") else result


def release() -> None:
    cuda.current_context().deallocations.clear()


@operation
def startup() -> Work:
    kernel = cuda.jit(double)

    def launch() -> list[Any]:
        x = cuda.to_device(floats(COUNT))
        kernel[COUNT // BLOCK, BLOCK](x, x)
        return [x]

    return launch


@operation
def histogram() -> Work:
    """The kernel is given host arrays, which Numba copies there and back."""
    kernel, values = cuda.jit(count_values), integers(1024, COUNT)

    def count() -> list[Any]:
        counts = np.zeros(1024, np.int32)
        kernel[COUNT // BLOCK, BLOCK](values, counts)
        return [counts]

    return count


@operation
def reduction() -> Work:
    total = cuda.reduce(lambda a, b: a + b)
    values = integers(100, COUNT)
    return lambda: [total(cuda.to_device(values))]


@operation
def pinned_stream() -> Work:
    x = floats(COUNT)

    def round_trip() -> list[Any]:
        stream = cuda.stream()
        result = cuda.pinned_array(x.shape, x.dtype)
        with cuda.pinned(x), stream.auto_synchronize():
            cuda.to_device(x, stream=stream).copy_to_host(result, stream=stream)
        return [result.copy()]

    return round_trip


@operation
def mapped_array() -> Work:
    kernel, x = cuda.jit(double), floats(COUNT)

    def launch() -> list[Any]:
        result = cuda.mapped_array(x.shape, x.dtype)
        kernel[COUNT // BLOCK, BLOCK](cuda.to_device(x), result)
        cuda.synchronize()
        return [np.array(result)]

    return launch


if __name__ == "__main__":
    # Numba raises its own errors and those of cuda.core, which have no other base in common.
    main(Framework((Exception,), to_host, release))
