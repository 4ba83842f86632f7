"""How to say where a ggml block keeps a kind of number, and what its codes stand for."""

from typing import NamedTuple


class Packed(NamedTuple):
    """Runs of bits that fill `stride` bytes side by side, low bits first, and then the next.

    With width 4 and stride 16, runs 0 to 15 are the low nibbles of 16 bytes, and runs 16 to 31
    their high nibbles. With stride 1, the runs simply follow one another.
    """

    field: str
    width: int
    stride: int = 1
    first: int = 0  # the runs before this one belong to another number


class Words(NamedTuple):
    """Runs of bits at the same places in each little-endian word of `size` bytes."""

    field: str
    width: int
    size: int
    shifts: tuple[int, ...]  # the lowest bit of each run in a word
    start: int = 0  # the byte of the field at which the words begin


class Listed(NamedTuple):
    """Runs of bits that follow no pattern."""

    field: str
    width: int
    bytes: tuple[int, ...]  # the byte of each run
    shifts: tuple[int, ...]  # and its lowest bit


Part = Packed | Words | Listed


class Trits(NamedTuple):
    """`stride` bytes, each of which is a fraction of 256 with up to five digits in base 3.

    The first digits of all these bytes come first, then their second digits, and so on.
    """

    field: str
    start: int
    stride: int
    digits: int


class Numbers(NamedTuple):
    """`length` numbers of one kind, each of which covers an equal share of the block."""

    length: int
    parts: tuple[Part, ...] = ()  # the bits of each code, the lowest first
    trits: tuple[Trits, ...] = ()  # or else, where its one digit is
    dtype: str = "uint8"  # what the code is read as
    zero: int = 0  # is then subtracted
    table: tuple[float, ...] = ()  # or else, what each code stands for
    # If a code stands for several numbers: for each code, their indices into `table`, as digits.
    codebook: tuple[str, ...] = ()


def code_bits(numbers: Numbers) -> int:
    """The width of one code. A trit counts as two bits."""
    return 2 if numbers.trits else sum(part.width for part in numbers.parts)


def numbers_to_a_code(numbers: Numbers) -> int:
    return len(numbers.codebook[0]) if numbers.codebook else 1


def codes_in_a_block(numbers: Numbers) -> int:
    return numbers.length // numbers_to_a_code(numbers)
