"""Matrix products of integers, and how their sums become codes again."""
