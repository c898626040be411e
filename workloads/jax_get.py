"""Copies an array back from the GPU with JAX, and drops it if that fails.

Under configs/jax_get.yaml the exception comes while XLA still writes to the array's host buffer,
which is then freed. --break-driver does what the plan does, with no cufault.
"""

import ctypes
import gc
import mmap
import os
import sys
import time

import numpy as np
from marks import mark

# The copy takes long enough, and a free unmaps the buffer.
FLOATS = 128 << 20
RETURN_OUT_OF_MEMORY = b"\xb8\x02\x00\x00\x00\xc3"  # mov $2, %eax; ret


def break_stream_creation() -> None:
    """Rewrites this process's private copy of the function."""
    address = ctypes.cast(ctypes.CDLL("libcuda.so.1").cuStreamCreate, ctypes.c_void_p).value or 0
    page = ctypes.c_void_p(address - address % mmap.PAGESIZE)
    access = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
    if ctypes.CDLL(None).mprotect(page, 2 * mmap.PAGESIZE, access):
        sys.exit("cannot make cuStreamCreate writable")
    ctypes.memmove(address, RETURN_OUT_OF_MEMORY, len(RETURN_OUT_OF_MEMORY))


def main() -> None:
    if sys.argv[1:] not in ([], ["--break-driver"]):
        sys.exit(f"usage: {sys.argv[0]} [--break-driver]")
    os.environ |= {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    import jax

    array = jax.device_put(np.ones(FLOATS, np.float32)).block_until_ready()
    mark("loaded")
    if sys.argv[1:]:
        break_stream_creation()
    try:
        np.asarray(array)
    except (RuntimeError, ValueError) as error:
        print(f"caught: {error}", file=sys.stderr, flush=True)
    del array
    gc.collect(0)  # as before a retry; a full collection could outlast the copy
    time.sleep(2)
    print("survived", file=sys.stderr)


if __name__ == "__main__":
    main()
