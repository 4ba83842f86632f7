"""Set a tensor beside its source, and say what is wrong with it."""
