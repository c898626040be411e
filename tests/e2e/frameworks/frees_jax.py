"""Asks for a second array. It tries again as it is, and then after dropping the first."""

import jax
import jax.numpy as jnp

first = jnp.ones(1 << 28, dtype=jnp.int32).block_until_ready()
for attempt in 1, 2, 3:
    try:
        second = jnp.ones(1 << 28, dtype=jnp.int32).block_until_ready()
        break
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
    if attempt == 2:
        first.delete()
print("attempts:", attempt)
