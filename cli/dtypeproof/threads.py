"""Keep this process's BLAS to one thread, and leave the target's as it is.

OpenBLAS's threads spin while they wait for one another. Beside a busy target they make our small
products many times slower, and take the cores that the target needs.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_VARIABLE = "OPENBLAS_NUM_THREADS"


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Import NumPy in here, and start no target. OpenBLAS reads its variable once, as it loads."""
    if _VARIABLE in os.environ:
        yield
        return
    os.environ[_VARIABLE] = "1"
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
