"""Allocates from Python in several ways. One function's name is not ASCII."""

import ctypes
import threading

runtime = ctypes.CDLL("libcudart.so.13")


class Buffer:
    def __init__(self, mib):
        self.address = ctypes.c_void_p()
        runtime.cudaMalloc(ctypes.byref(self.address), mib << 20)  # line: malloc


def load_模型():
    for _ in range(100):
        Buffer(2)  # line: hot


def batches():
    yield Buffer(4)  # line: generator


def recurse(depth):
    return recurse(depth - 1) if depth else Buffer(8)


load_模型()  # line: load
list(batches())  # line: consume
worker = threading.Thread(target=Buffer, args=[6])
worker.start()
worker.join()
recurse(300)
