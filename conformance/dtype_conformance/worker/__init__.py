"""What runs in the child process, beside the implementation.

`check --python` runs this in another environment, so it needs only NumPy and Python 3.10.
"""

PROTOCOL_VERSION = 1
# The characters that are kept of any text from an implementation.
MAX_TEXT = 1000
