"""Operations that fail again after one failure for lack of memory, though the memory is back.

Usage: spoilt_retry.py solver|random|kernel [--fill]

Each is tried three times. The first try fails by the plan configs/spoilt_NAME.yaml, or with
--fill and no cufault because the card is really full.
The exit status is 0 if the second try works.
"""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

MIB = 1 << 20

# The operation, and the memory that a full card must have left for it to fail at the right step.
Case = tuple[Callable[[], object], int]


def solver() -> Case:
    """cusolverDnCreate makes a cuBLAS handle, which takes 66 MiB on Hopper, and then needs more."""
    import cupy
    from cupy_backends.cuda.libs import cusolver

    matrix = cupy.eye(256)
    matrix.copy()
    cusolver.destroy(cusolver.create())
    return lambda: cupy.linalg.cholesky(matrix).get(), 80 * MIB


def random() -> Case:
    """A generator allocates its state when it is first used."""
    import cupy

    generators = []

    def draw() -> object:
        generators.append(cupy.random.RandomState(0))
        return generators[-1].standard_normal(1024, dtype="float32").get()

    draw()
    return draw, 0


def kernel() -> Case:
    """The runtime loads a kernel when it is first launched. A full card does not fail that."""
    import torch

    values = torch.ones(1024).cuda()
    return lambda: values.add_(1).cpu(), 0


@contextmanager
def full_card(room: int) -> Iterator[None]:
    driver = ctypes.CDLL("libcuda.so.1")
    blocks = []

    def take(size: int) -> bool:
        block = ctypes.c_void_p()
        if driver.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(size)) == 0:
            blocks.append(block)
        return bool(block)

    take(room)
    for shift in range(34, 15, -1):
        while take(1 << shift):
            pass
    if room:
        driver.cuMemFree_v2(blocks.pop(0))
    yield
    for block in blocks:
        driver.cuMemFree_v2(block)


def attempt(operation: Callable[[], object]) -> str:
    try:
        operation()
    except (RuntimeError, MemoryError) as error:
        return str(error).splitlines()[0]
    return "works"


def main() -> bool:
    cases = {case.__name__: case for case in (solver, random, kernel)}
    if len(sys.argv) < 2 or sys.argv[1] not in cases or sys.argv[2:] not in ([], ["--fill"]):
        sys.exit(__doc__)
    operation, room = cases[sys.argv[1]]()
    with full_card(room) if sys.argv[2:] else nullcontext():
        results = [attempt(operation)]
    results += [attempt(operation), attempt(operation)]
    for number, result in enumerate(results, 1):
        print(f"try {number}: {result}", file=sys.stderr)
    return results[1] == "works"


if __name__ == "__main__":
    sys.exit(not main())
