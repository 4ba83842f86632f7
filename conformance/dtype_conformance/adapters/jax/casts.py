"""jax: casts."""
