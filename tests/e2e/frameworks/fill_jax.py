import os

import jax
import jax.numpy as jnp
from filling import fill

# JAX only tells its own limit, which is this fraction of the card, in whole pages.
fraction = float(os.environ["XLA_PYTHON_CLIENT_MEM_FRACTION"])
total = round(jax.devices()[0].memory_stats()["bytes_limit"] / fraction)
fill(
    total,
    lambda size: jnp.ones(size, dtype=jnp.uint8).block_until_ready(),
    (jax.errors.JaxRuntimeError, ValueError),
)
