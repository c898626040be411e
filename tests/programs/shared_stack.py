"""Leaks a block in one of several places that share a native stack."""

import contextlib
import ctypes
import threading

runtime = ctypes.CDLL("libcudart.so.13")


def allocate():
    block = ctypes.c_void_p()
    if runtime.cudaMalloc(ctypes.byref(block), 8 << 20):
        raise MemoryError
    return block


def careful():
    runtime.cudaFree(allocate())


def careless():
    first = allocate()  # line: leaked
    runtime.cudaFree(allocate())
    runtime.cudaFree(first)


def work():
    for step in [careful] * 3 + [careless] + [careful] * 3:
        with contextlib.suppress(MemoryError):
            step()


# In a free-threaded build, each thread but the first runs a copy of the bytecode.
worker = threading.Thread(target=work)
worker.start()
worker.join()
