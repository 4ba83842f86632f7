"""Find the weights of the source that each tensor was made from."""
