"""Matrix products of integers, and the requantising of their sums."""
