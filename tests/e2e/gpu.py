"""Tells whether this machine has a GPU, without cufault. As a script, by its exit status."""

import ctypes
import sys


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


if __name__ == "__main__":
    sys.exit(0 if has_gpu() else 1)
