"""jax: dlpack."""
