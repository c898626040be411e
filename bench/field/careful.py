"""Runs a framework's operations as a careful user would: with one retry, and a checksum.

An operation is a function that prepares its inputs and returns the work to do on them. The work
may be done twice, so it leaves its inputs as they are.
"""

import gc
import sys
import traceback
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Work = Callable[[], Sequence[Any]]

_operations: dict[str, Callable[[], Work]] = {}


@dataclass(frozen=True)
class Framework:
    errors: tuple[type[Exception], ...]
    to_host: Callable[[Any], Any]
    release: Callable[[], object]  # gives idle memory back before a retry


def operation(prepare: Callable[[], Work]) -> Callable[[], Work]:
    _operations[prepare.__name__] = prepare
    return prepare


def floats(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def integers(limit: int, *shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).integers(limit, size=shape, dtype=np.int32)


def positive_definite(size: int) -> Any:
    """A well-conditioned symmetric matrix, in double precision."""
    noise = floats(size, size).astype(np.float64)
    return (noise + noise.T) / size**0.5 + 4 * np.eye(size)


def checksum(array: Any) -> str:
    """Exact for integers. A fallback may round floats in another way, which must not show."""
    values = np.ascontiguousarray(array).ravel()
    if values.dtype.kind in "biu":
        return f"{zlib.crc32(values.tobytes()):08x}"
    if values.dtype.kind == "c":
        values = values.view(values.real.dtype)
    values = values.astype(np.float64)
    norm = float(np.linalg.norm(values))
    projection = float(values @ floats(values.size, seed=99)) / (norm or 1)
    return f"{norm:.3e}/{projection:.2f}"


def faultable(work: Work, framework: Framework) -> list[Any]:
    """Plans name this function, to leave out start-up and the preparation of inputs."""
    return [framework.to_host(result) for result in work()]


def succeeds(name: str, framework: Framework) -> bool:
    work = _operations[name]()
    for is_retry in (False, True):
        try:
            if is_retry:
                # Only now is the traceback gone, with the arrays of its frames.
                gc.collect()
                framework.release()
            results = faultable(work, framework)
        except framework.errors:
            traceback.print_exc()
        else:
            print(f"{name}:", *map(checksum, results), flush=True)
            return True
    return False


def main(framework: Framework) -> None:
    """Runs the operations that the arguments name. One that fails does not stop the rest."""
    names = sys.argv[1:]
    if not names or not set(names) <= set(_operations):
        sys.exit(f"usage: {sys.argv[0]} OPERATION..., from: {' '.join(_operations)}")
    failed = False
    for name in names:
        try:
            failed |= not succeeds(name, framework)
        except Exception:
            traceback.print_exc()
            failed = True
    sys.exit(int(failed))
