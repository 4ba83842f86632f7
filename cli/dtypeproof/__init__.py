"""The command line. Its commands and flags are public; the Python names here are not."""
