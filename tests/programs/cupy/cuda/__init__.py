import contextlib

from cupy.cuda import memory, stream  # isort: skip
from cupy.cuda import _pools
from cupy.cuda.memory import MemoryAsyncPool, MemoryPool, alloc, get_allocator, set_allocator

__all__ = [
    "MemoryAsyncPool",
    "MemoryPool",
    "alloc",
    "get_allocator",
    "memory",
    "set_allocator",
    "stream",
]


@contextlib.contextmanager
def using_allocator(allocator):
    previous, _pools.local.allocator = getattr(_pools.local, "allocator", None), allocator
    try:
        yield
    finally:
        _pools.local.allocator = previous
