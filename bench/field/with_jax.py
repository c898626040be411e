"""The field trial's operations for JAX.

XLA's arena doubles as it grows, so an input of 16 MiB leaves no room for a result of that size.
"""

import jax
import jax.numpy as jnp
import numpy as np
from careful import Framework, Work, floats, integers, main, operation


@operation
def startup() -> Work:
    return lambda: [jax.device_put(floats(1024)) + 1]


@operation
def matmul() -> Work:
    x = floats(2048, 2048)
    return lambda: [jax.jit(lambda a: jnp.matmul(a, a, precision="highest"))(x)]


@operation
def fft() -> Work:
    x = floats(32, 100003)  # a prime length, for which cuFFT needs a workspace
    return lambda: [jnp.fft.rfft(x)]


@operation
def sort() -> Work:
    x = integers(1 << 20, 1 << 22)
    return lambda: [jnp.sort(x)]


@operation
def gradient() -> Work:
    x = floats(2048, 2048)
    return lambda: [jax.jit(jax.grad(lambda a: jnp.sum(jax.nn.softmax(a) ** 2)))(x)]


if __name__ == "__main__":
    # Some failures of the allocator arrive as a ValueError. The arena cannot be made to shrink.
    main(Framework((RuntimeError, ValueError), np.asarray, lambda: None))
