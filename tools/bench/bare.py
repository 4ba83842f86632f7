"""The least that any sweep must do: `bare.py START END CHUNK` makes those inputs and casts them."""

import sys

import ml_dtypes
import numpy as np


# `chunk` is a sweep's. Importing it would add our start-up time to the baseline.
def main(start: int, end: int, chunk: int) -> None:
    counting = np.arange(chunk, dtype=np.uint32)
    with np.errstate(all="ignore"):
        for first in range(start, end, chunk):
            (counting + np.uint32(first)).view(np.float32).astype(ml_dtypes.bfloat16)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
