"""Cut the answers of one call into runs of equal ones.

Beside the cast itself, this is the only work of a sweep that reads every answer. Rounding is
periodic, so the cuts that served the call before nearly always serve again, and `memcmp` confirms
that sooner than NumPy can find them. A needless cut does no harm: the runs on
both sides of it are judged.
"""

import ctypes
from itertools import pairwise

import numpy as np

from dtype_reference.dtypes import Array

_MOST_KEPT_CUTS = 64

_memcmp = ctypes.CDLL(None).memcmp
_memcmp.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


class RunFinder:
    def __init__(self) -> None:
        self._starts = np.zeros(0, np.intp)
        self._edges = [0]  # those starts, and the end of the last run

    def starts(self, answers: Array) -> Array:
        """Offsets from 0 on, in order, such that the answers are equal from each to the next."""
        if not self._are_runs_of(answers):
            is_start = np.ones(answers.size, bool)
            np.not_equal(answers[1:], answers[:-1], out=is_start[1:])
            self._starts = np.flatnonzero(is_start)
            are_few = self._starts.size <= _MOST_KEPT_CUTS
            self._edges = [*self._starts.tolist(), answers.size] if are_few else [0]
        return self._starts

    def _are_runs_of(self, answers: Array) -> bool:
        if self._edges[-1] != answers.size or not answers.flags.carray:
            return False
        # `answers.ctypes` would take a third as long as all the comparing.
        address = ctypes.addressof(ctypes.c_char.from_buffer(answers.data))
        width = answers.itemsize
        for start, end in pairwise(self._edges):
            # The answers are all equal if they equal themselves, moved on by one.
            first = address + start * width
            if _memcmp(first, first + width, (end - start - 1) * width):
                return False
        return True
