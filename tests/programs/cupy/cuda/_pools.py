"""The stand-in's pools. They keep, retry and fail as CuPy's do, but never split a block."""

import gc
import sys
import threading

native = sys.modules["cupy.cuda.memory"]

__all__ = [
    "MemoryAsyncPool",
    "MemoryPointer",
    "MemoryPool",
    "OutOfMemoryError",
    "_malloc",
    "_round_size",
    "alloc",
    "get_allocator",
    "set_allocator",
]

NO_MEMORY = 2
local = threading.local()
chosen = []


class CUDARuntimeError(RuntimeError):
    def __init__(self, status):
        super().__init__("cudaErrorMemoryAllocation" if status == NO_MEMORY else f"error {status}")
        self.status = status


class OutOfMemoryError(MemoryError):
    def __init__(self, size, total, limit=0):
        ending = f", limit set to: {limit:,} bytes" if limit else ""
        super().__init__(
            f"Out of memory allocating {size:,} bytes (allocated so far: {total:,} bytes{ending})."
        )


class MemoryPointer:
    __slots__ = "mem", "ptr"

    def __init__(self, mem):
        self.mem, self.ptr = mem, mem.ptr


def _round_size(size):
    return -(-size // 512) * 512


def _malloc(size, is_async=False):
    memory = native.MemoryAsync() if is_async else native.Memory()
    status, memory.ptr = native.runtime_malloc(size, is_async) if size else (0, 0)
    if status:
        raise CUDARuntimeError(status)
    memory.size = size
    return MemoryPointer(memory)


def attempt(allocator, *arguments):
    """None if the driver has no memory."""
    try:
        return allocator(*arguments)
    except CUDARuntimeError as error:
        if error.status != NO_MEMORY:
            raise
    return None


class MemoryPool:
    def __init__(self, allocator=_malloc):
        self._allocator, self._used, self._idle, self._limit = allocator, {}, [], 0
        self._lock = threading.RLock()

    def _take(self, size):
        with self._lock:
            for index, block in enumerate(self._idle):
                if block.size == size:
                    return self._idle.pop(index)
        for relieve in list, self.free_all_blocks, lambda: (gc.collect(), self.free_all_blocks()):
            relieve()
            fits = not self._limit or self.total_bytes() + size <= self._limit
            if fits and (pointer := attempt(native.grow, self._allocator, size)):
                return pointer.mem
        raise OutOfMemoryError(size, self.total_bytes(), self._limit)

    def _give_back(self, ptr):
        with self._lock:
            self._idle.append(self._used.pop(ptr))

    def malloc(self, size):
        """Allocates from the pool."""
        if not size:
            return _malloc(0)
        block, memory = self._take(_round_size(size)), native.PooledMemory()
        self._used[block.ptr] = block
        memory.ptr, memory.size, memory._give_back = block.ptr, block.size, self._give_back
        return MemoryPointer(memory)

    def free_all_blocks(self):
        with self._lock:
            self._idle.clear()

    def used_bytes(self):
        return sum(block.size for block in list(self._used.values()))

    def free_bytes(self):
        return sum(block.size for block in list(self._idle))

    def total_bytes(self):
        return self.used_bytes() + self.free_bytes()

    def set_limit(self, size):
        self._limit = size

    def get_limit(self):
        return self._limit


class MemoryAsyncPool:
    def malloc(self, size):
        for _ in range(3):
            if pointer := attempt(_malloc, _round_size(size), True):
                return pointer
        raise OutOfMemoryError(size, self.total_bytes(), self.get_limit())

    def total_bytes(self):
        return 0

    def get_limit(self):
        return 2**64 - 1


def set_allocator(allocator=None):
    chosen[:] = [allocator or native._malloc]


def get_allocator():
    return getattr(local, "allocator", None) or chosen[0]


def alloc(size):
    return get_allocator()(size)
