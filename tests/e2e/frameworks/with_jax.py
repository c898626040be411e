"""Sums an array, in a smaller type if the large one does not fit."""

import jax
import jax.numpy as jnp

try:
    ones = jnp.ones(1 << 28, dtype=jnp.int32).block_until_ready()
except (jax.errors.JaxRuntimeError, ValueError) as error:
    if "RESOURCE_EXHAUSTED" not in str(error):
        raise
    print("caught out of memory")
    ones = jnp.ones(1 << 28, dtype=jnp.int8)
print("sum:", int(ones.sum()), "on", ones.device.platform)
