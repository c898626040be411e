"""The little that the tests need of an array library: PyTorch, CuPy, or a pool of our own."""

import ctypes
import importlib

SIZE = 8 << 20  # elements: too many to share a block of PyTorch's


class Framework:
    adapters = None

    def __init__(self, name):
        self.module = importlib.import_module(name)
        self.where = {"device": "cuda"} if name == "torch" else {}
        self.error = self.module.OutOfMemoryError if name == "torch" else MemoryError

    def full(self, value):
        return self.module.full((SIZE,), float(value), dtype=self.module.float32, **self.where)

    @staticmethod
    def first(array):
        return array[0].item()


class Pool:
    """Like the frameworks', it keeps what is freed, so the driver cannot tell a leak."""

    name = "our"
    error = MemoryError

    def __init__(self):
        self.runtime = ctypes.CDLL("libcudart.so.13")
        self.adapters = [self]
        self.idle = []
        self.in_use = 0

    def empty_cache(self):
        while self.idle:
            self.runtime.cudaFree(self.idle.pop())

    def bytes_in_use(self):
        return self.in_use

    def full(self, value):
        block = self.idle.pop() if self.idle else ctypes.c_void_p()
        if not block and self.runtime.cudaMalloc(ctypes.byref(block), 4 * SIZE):
            self.runtime.cudaGetLastError()
            raise MemoryError
        return Array(self, block, value)

    def give_back(self, block):
        self.in_use -= 4 * SIZE
        self.idle.append(block)

    @staticmethod
    def first(array):
        return array.value


class Array:
    def __init__(self, pool, block, value):
        self.pool, self.block, self.value = pool, block, float(value)
        pool.in_use += 4 * SIZE

    def __del__(self):
        self.pool.give_back(self.block)


class TensorPool(Pool):
    """It tells cufault about each block, and so needs no adapter."""

    def __init__(self):
        super().__init__()
        self.adapters, self.cufault = None, importlib.import_module("cufault")

    def full(self, value):
        if self.cufault.pool_should_fail(self.name, 4 * SIZE):
            raise MemoryError
        array = super().full(value)
        self.cufault.pool_alloc(self.name, array.block.value, 4 * SIZE)
        return array

    def give_back(self, block):
        self.cufault.pool_free(self.name, block.value)
        super().give_back(block)


def kit_named(name):
    own = {"pool": Pool, "tensors": TensorPool}
    return own[name]() if name in own else Framework(name)
