"""What runs in the child process, beside the implementation.

`check --python` runs this in another environment, so it needs only NumPy and Python 3.10. It
exchanges the protocol's messages in frames: a line with a length, and then a pickle of that length.
"""

import pickle
from typing import Any

PROTOCOL_VERSION = 1
# The characters that are kept of any text from an implementation.
MAX_TEXT = 1000
# How the error of a C function begins if it touched a guard page.
STRAY_ACCESSES = "read before", "read past", "wrote before", "wrote past"

Message = dict[str, Any]


def frame(message: Message) -> tuple[bytes, bytes]:
    """In two parts, as a long one is not worth copying."""
    content = pickle.dumps(message, protocol=5)
    return b"%d\n" % len(content), content


def keep_freed_memory() -> None:
    """glibc hands freed memory back to the kernel, until it has seen a large block freed.

    Until then each temporary array costs page faults, which take longer than its arithmetic.
    """
    bytes(30 * 2**20)


def shortened(text: str) -> str:
    """Short, and free of the lone surrogates that JSON parsers reject."""
    text = text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."
    return text.encode(errors="backslashreplace").decode()
