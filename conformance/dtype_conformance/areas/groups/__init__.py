"""Group quantisers, which choose their own scales and offsets."""
