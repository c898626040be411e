"""Copies an array to the GPU with JAX, ready for an exception.

None comes under configs/jax_pinned.yaml or jax_stream.yaml: the process dies. With no cufault,
XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB=0 does what jax_pinned.yaml does.
"""

import os
import sys

import numpy as np


def main() -> None:
    os.environ |= {"JAX_PLATFORMS": "cuda", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    import jax

    try:
        jax.device_put(np.ones(1024, np.float32)).block_until_ready()
    except (RuntimeError, ValueError) as error:
        sys.exit(f"caught: {error}")


if __name__ == "__main__":
    main()
