"""Two threads that wait for ever once an allocation has failed."""

import ctypes
import threading

runtime = ctypes.CDLL("libcudart.so.13")
done = threading.Event()


def allocate():
    return runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), 1 << 20) == 0


def produce():
    if allocate():
        done.set()

    # Lines that go back and far ahead have entries of their own in the table of lines.
    for _ in range(2):
        done.wait(  # line: producer
            60,
        )


allocate()
threading.Thread(target=produce).start()
done.wait()  # line: consumer
