"""torch: casts."""
