"""The field trial's operations for CuPy."""

from typing import Any

import cupy
from careful import Framework, Work, floats, integers, main, operation, positive_definite
from cupyx.scipy import ndimage, sparse


def upload(array: Any) -> Any:
    """Unlike cupy.asarray, this leaves no staging buffer in the pinned pool."""
    result = cupy.empty(array.shape, array.dtype)
    result.set(array)
    return result


def release() -> None:
    cupy.fft.config.get_plan_cache().clear()
    cupy.get_default_memory_pool().free_all_blocks()
    cupy.get_default_pinned_memory_pool().free_all_blocks()


@operation
def startup() -> Work:
    return lambda: [cupy.asarray(floats(1024)) + 1]


@operation
def matmul() -> Work:
    x = upload(floats(512, 512))
    return lambda: [x @ x]


@operation
def fft() -> Work:
    x = upload(floats(4, 2 * 100003).view("complex64"))  # a prime length needs a workspace
    return lambda: [cupy.fft.fft(x)]


@operation
def cholesky() -> Work:
    matrix = upload(positive_definite(256))
    return lambda: [cupy.linalg.cholesky(matrix)]


@operation
def sort() -> Work:
    x = upload(integers(1 << 20, 1 << 20))
    return lambda: [cupy.sort(x)]


@operation
def argsort_rows() -> Work:
    x = upload(floats(64, 4096))
    return lambda: [cupy.argsort(x, axis=1)]


@operation
def scan_reduce() -> Work:
    x = upload(integers(100, 1 << 20))
    return lambda: [cupy.cumsum(x, dtype=x.dtype), x.max()]


@operation
def sparse_mv() -> Work:
    rows, per_row = 4096, 8
    values = upload(floats(rows * per_row))
    columns = integers(rows // per_row, rows, 1) + [i * rows // per_row for i in range(per_row)]
    starts = cupy.arange(0, rows * per_row + 1, per_row, dtype="int32")
    parts = (values, upload(columns.astype("int32").ravel()), starts)
    matrix, vector = sparse.csr_matrix(parts, shape=(rows, rows)), upload(floats(rows))
    return lambda: [matrix @ vector]


@operation
def random() -> Work:
    upload(floats(8))
    return lambda: [cupy.random.RandomState(0).standard_normal(1 << 20, dtype="float32")]


@operation
def image_filter() -> Work:
    image, weights = upload(floats(512, 512)), upload(floats(5, 5))
    return lambda: [ndimage.correlate(image, weights)]


if __name__ == "__main__":
    main(Framework((MemoryError, RuntimeError), cupy.asnumpy, release))
