"""Empties caches, so that allocations reach the driver, and knows an out-of-memory error."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from typing import Protocol

# What CUDA and its libraries say for a lack of memory.
_NO_MEMORY = re.compile(r"out of memory|OUT_OF_MEMORY|ALLOC(ATION)?_FAILED|ErrorMemoryAllocation")


class Adapter(Protocol):
    """What a sweep needs to know about a pool whose blocks are not tensors to cufault."""

    name: str

    def empty_cache(self) -> None:
        """Gives idle memory back, so that the next allocation reaches the driver."""

    def bytes_in_use(self) -> int:
        """What the program holds in the pool."""


def _empty_device_caches() -> None:
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        default = cupy.get_default_memory_pool()
        for pool in default, getattr(cupy.cuda.get_allocator(), "__self__", default):
            getattr(pool, "free_all_blocks", lambda: None)()


def _empty_pinned_caches() -> None:
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        getattr(torch._C, "_host_emptyCache", lambda: None)()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_pinned_memory_pool().free_all_blocks()


def empty_caches(call: str | Sequence[str]) -> None:
    """Empties those of PyTorch and CuPy. A rule for tensors is reached with a full device cache."""
    if "tensor" not in ([call] if isinstance(call, str) else call):
        _empty_device_caches()
    _empty_pinned_caches()


def is_out_of_memory(error: BaseException) -> bool:
    """Python's own exception for it, or any that quotes CUDA's or a library's status for it."""
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return not isinstance(error, AssertionError) and bool(_NO_MEMORY.search(str(error)))
