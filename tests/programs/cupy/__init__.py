"""A stand-in for CuPy, whose own CUDA runtime cannot run on the simulated device."""

from cupy import cuda

_default_memory_pool, _default_pinned_memory_pool = cuda.MemoryPool(), cuda.MemoryPool()
cuda.set_allocator(_default_memory_pool.malloc)


def get_default_memory_pool():
    return _default_memory_pool


def get_default_pinned_memory_pool():
    return _default_pinned_memory_pool


class ndarray:
    def __init__(self, count):
        self.data = cuda.alloc(count * 8)


def empty(count):
    return ndarray(count)
