"""Prints the status of one library call. With MIB, it is made with that many MiB free.

Usage: library_call.py CALL [MIB]

Under cufault, the mark "armed" comes just before the call.
"""

import ctypes
import site
import sys
from collections.abc import Callable
from ctypes import byref, c_float, c_int, c_size_t, c_void_p
from pathlib import Path

MIB = 1 << 20
C2C, PSEUDO_DEFAULT = 0x29, 100
FFT, BLAS, DNN, RAND = "libcufft.so.12", "libcublas.so.13", "libcudnn.so.9", "libcurand.so.10"


def load(name: str) -> ctypes.CDLL:
    """From NVIDIA's wheels if they are installed, or else from the loader's path."""
    found = [
        path for root in site.getsitepackages() for path in Path(root).glob(f"nvidia/*/lib/{name}")
    ]
    return ctypes.CDLL(str(found[0]) if found else name)


def make(library: str, function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    if load(library)[function](byref(handle), *arguments):
        sys.exit(f"{function} failed")
    return handle


def block() -> c_void_p:
    return make("libcuda.so.1", "cuMemAlloc_v2", c_size_t(16 * MIB))


def new(*arguments: object) -> list[object]:
    return [byref(c_void_p()), *arguments]


def product() -> list[object]:
    one, side = byref(c_float(1)), 1024
    matrices = [block(), side, block(), side, one, block(), side]
    return [make(BLAS, "cublasCreate_v2"), 0, 0, side, side, side, one, *matrices]


def descriptor(name: str, setter: str, *values: int) -> c_void_p:
    handle = make(DNN, f"cudnnCreate{name}Descriptor")
    load(DNN)[setter](handle, *values)
    return handle


def convolution(searching: bool) -> list[object]:
    handle, one = make(DNN, "cudnnCreate"), byref(c_float(1))
    shape = descriptor("Tensor", "cudnnSetTensor4dDescriptor", 0, 0, 4, 32, 64, 64)
    weights = descriptor("Filter", "cudnnSetFilter4dDescriptor", 0, 0, 32, 32, 3, 3)
    method = descriptor("Convolution", "cudnnSetConvolution2dDescriptor", 1, 1, 1, 1, 1, 1, 1, 0)
    if searching:
        return [handle, shape, weights, method, shape, 1, byref(c_int()), (c_int * 64)()]
    operands = [one, shape, block(), weights, block(), method]
    return [handle, *operands, 0, None, c_size_t(0), one, shape, block()]


# For each function, its library and what prepares its arguments.
CALLS: dict[str, tuple[str, Callable[[], list[object]]]] = {
    "cufftPlan1d": (FFT, lambda: new(1000003, C2C, 4)),
    "cufftPlan2d": (FFT, lambda: new(3000, 3000, C2C)),
    "cufftPlan3d": (FFT, lambda: new(256, 256, 256, C2C)),
    "cufftExecC2C": (FFT, lambda: [make(FFT, "cufftPlan1d", 1000003, C2C, 1), block(), block(), 1]),
    "cublasCreate_v2": (BLAS, new),
    "cublasLtCreate": ("libcublasLt.so.13", new),
    "cublasSgemm_v2": (BLAS, product),
    "cudnnCreate": (DNN, new),
    "cudnnFindConvolutionForwardAlgorithm": (DNN, lambda: convolution(searching=True)),
    "cudnnConvolutionForward": (DNN, lambda: convolution(searching=False)),
    "cusolverDnCreate": ("libcusolver.so.12", new),
    "cusolverSpCreate": ("libcusolver.so.12", new),
    "cusparseCreate": ("libcusparse.so.12", new),
    "curandCreateGenerator": (RAND, lambda: new(PSEUDO_DEFAULT)),
    "curandGenerateUniform": (
        RAND,
        lambda: [make(RAND, "curandCreateGenerator", PSEUDO_DEFAULT), block(), c_size_t(MIB)],
    ),
}


def start(driver: ctypes.CDLL) -> None:
    context = c_void_p()
    if (
        driver.cuInit(0)
        or driver.cuDevicePrimaryCtxRetain(byref(context), 0)
        or driver.cuCtxSetCurrent(context)
    ):
        sys.exit("cannot start CUDA")


def leave_free(driver: ctypes.CDLL, mib: int) -> None:
    free = c_size_t()
    driver.cuMemGetInfo_v2(byref(free), byref(c_size_t()))

    # A real card does not hand out its very last pages.
    size = (free.value - mib * MIB) // (2 * MIB) * 2 * MIB
    while size > 0 and driver.cuMemAlloc_v2(byref(c_void_p()), c_size_t(size)):
        size -= 2 * MIB


def main(call: str, mib: str = "") -> None:
    library, prepare = CALLS[call]
    function, driver = load(library)[call], load("libcuda.so.1")
    start(driver)
    arguments = prepare()
    if mib:
        leave_free(driver, int(mib))
    if hasattr(ctypes.CDLL(None), "cufault_mark"):
        ctypes.CDLL(None).cufault_mark(b"armed")
    print("status", call, mib, function(*arguments), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
