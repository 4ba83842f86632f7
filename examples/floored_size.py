"""An adapter with the commonest bug of all: its byte count rounds down."""

BITS = {"bool1": 1, "sym3": 3, "int4": 4}


def nbytes(dtype: str, count: int) -> int:
    if dtype not in BITS:
        raise NotImplementedError
    return count * BITS[dtype] // 8
