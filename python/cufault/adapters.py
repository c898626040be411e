"""Looks inside the frameworks' memory pools, where the driver sees only large blocks."""

from __future__ import annotations

import re
import sys
from typing import Any, Protocol

# What CUDA and its libraries say for a lack of memory.
_NO_MEMORY = re.compile(r"out of memory|OUT_OF_MEMORY|ALLOC(ATION)?_FAILED|ErrorMemoryAllocation")


class Adapter(Protocol):
    """What a sweep needs to know about one pooling allocator."""

    name: str

    def empty_cache(self) -> None:
        """Gives idle memory back, so that the next allocation reaches the driver."""

    def bytes_in_use(self) -> int:
        """What the program holds in the pool."""


class PyTorch:
    name = "PyTorch"

    def __init__(self) -> None:
        self._torch: Any = sys.modules["torch"]

    def empty_cache(self) -> None:
        if self._torch.cuda.is_initialized():
            self._torch.cuda.empty_cache()
            getattr(self._torch._C, "_host_emptyCache", lambda: None)()

    def bytes_in_use(self) -> int:
        cuda = self._torch.cuda
        devices = range(cuda.device_count() if cuda.is_initialized() else 0)
        return sum(self._in_use(cuda.memory_stats_as_nested_dict(device)) for device in devices)

    @staticmethod
    def _in_use(statistics: dict[str, Any]) -> int:
        # What is allocated depends on how blocks were split, but only the native pool has both.
        requested, allocated = (
            statistics.get(key, {}).get("all", {}).get("current", 0)
            for key in ("requested_bytes", "allocated_bytes")
        )
        return int(requested or allocated)


class CuPy:
    name = "CuPy"

    def __init__(self) -> None:
        self._cupy: Any = sys.modules["cupy"]

    def _pools(self) -> list[Any]:
        default = self._cupy.get_default_memory_pool()
        chosen = getattr(self._cupy.cuda.get_allocator(), "__self__", default)
        is_other = chosen is not default and hasattr(chosen, "used_bytes")
        return [default, chosen] if is_other else [default]

    def empty_cache(self) -> None:
        for pool in *self._pools(), self._cupy.get_default_pinned_memory_pool():
            pool.free_all_blocks()

    def bytes_in_use(self) -> int:
        return sum(int(pool.used_bytes()) for pool in self._pools())


def detect() -> list[Adapter]:
    """One for each framework that has been imported."""
    known: dict[str, type[PyTorch | CuPy]] = {"torch": PyTorch, "cupy": CuPy}
    return [adapter() for module, adapter in known.items() if sys.modules.get(module)]


def is_out_of_memory(error: BaseException) -> bool:
    """Python's own exception for it, or any that quotes CUDA's or a library's status for it."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return not isinstance(error, AssertionError) and bool(_NO_MEMORY.search(str(error)))
