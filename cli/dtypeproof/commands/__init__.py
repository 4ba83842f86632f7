"""Each module here is the command of that name, and its `run` is what it does."""
