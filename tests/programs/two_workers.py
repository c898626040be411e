"""Two workers that end as the arguments say, once an allocation fails: abort, crash or hang."""

import ctypes
import os
import signal
import sys
import time


def allocate(end):
    address = ctypes.c_void_p()
    if ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(address), 1 << 20):
        time.sleep(60 * (end == "hang"))
        os.kill(os.getpid(), signal.SIGABRT if end == "abort" else signal.SIGSEGV)


def decode():
    allocate(sys.argv[1])


def load():
    allocate(sys.argv[2])


for work in decode, load:
    if not os.fork():
        work()
        sys.exit()
    os.wait()
