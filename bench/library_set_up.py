"""Prints the status of one library set-up call, made with so many MiB free.

Usage: library_set_up.py CALL MIB
"""

import ctypes
import site
import sys
from pathlib import Path

MIB = 1 << 20
C2C = 0x29

# For each function, its library and its arguments after the handle.
CALLS: dict[str, tuple[str, tuple[int, ...]]] = {
    "cublasCreate_v2": ("libcublas.so.13", ()),
    "cudnnCreate": ("libcudnn.so.9", ()),
    "cufftPlan1d": ("libcufft.so.12", (1000003, C2C, 4)),
    "cufftPlan3d": ("libcufft.so.12", (256, 256, 256, C2C)),
}


def load(name: str) -> ctypes.CDLL:
    """From NVIDIA's wheels if they are installed, or else from the loader's path."""
    found = [
        path for root in site.getsitepackages() for path in Path(root).glob(f"nvidia/*/lib/{name}")
    ]
    return ctypes.CDLL(str(found[0]) if found else name)


def leave_free(mib: int) -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    context, block = ctypes.c_void_p(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    if (
        driver.cuInit(0)
        or driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
        or driver.cuCtxSetCurrent(context)
        or driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    ):
        sys.exit("cannot start CUDA")

    # A real card does not hand out its very last pages.
    size = (free.value - mib * MIB) // (2 * MIB) * 2 * MIB
    while driver.cuMemAlloc_v2(ctypes.byref(block), ctypes.c_size_t(size)):
        size -= 2 * MIB


def main(call: str, mib: str) -> None:
    library, arguments = CALLS[call]
    function = getattr(load(library), call)
    leave_free(int(mib))
    print("status", call, mib, function(ctypes.byref(ctypes.c_void_p()), *arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
