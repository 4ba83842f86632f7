"""The matrices, zero points and scales of one product.

Many x86 kernels add two products in 16 bits, and clamp that sum. Weights within 64 of the middle of
their range are calm: no pair of them reaches the clamp. All but the loud inputs have calm weights,
or only one other in a row, so that saturation is a finding of its own.

Each factor a_scale * b_scale / scale is exact in float32, however it is worked out. So recipes
differ only in how they round a sum times its factor, and a profile can pin one bit for bit.
"""

from dataclasses import dataclass

import numpy as np

from dtype_conformance.planning.grids import noise, step
from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.integer_matmuls.products import integer_matmul
from dtype_spec.calls import Step
from dtype_spec.errors import unknown
from dtype_spec.model import GridPoint

# What a grid's `inputs` may ask for. A kernel may decline any, so each mix is a check of its own.
KINDS = "a-zero-point", "b-zero-point", "per-row", "per-column", "least-weight"
CALM = 63
# Up to this K, the products of any 8-bit codes and zero points add up within int32.
_SAFE_DEPTH = 2**31 // 255**2


@dataclass
class Product:
    """Each public method gives one kind of call, in which `a` is [m, k] and `b` is [n, k]."""

    point: GridPoint
    m: int
    n: int
    k: int
    label: str = ""

    def __post_init__(self) -> None:
        self.left, self.right = self.point.args["left"], self.point.args["right"]
        self.kinds = self.point.grid.inputs
        self.is_requantized = self.point.grid.op == "requantized_matmul"
        for kind in set(self.kinds).difference(KINDS):
            raise ValueError(unknown("kind of input", kind, KINDS))
        self.a_zeros = self._zero_points("a", self.left, self.m if "per-row" in self.kinds else 1)
        columns = self.n if "per-column" in self.kinds else 1
        self.b_zeros = self._zero_points("b", self.right, columns)

    def dense(self) -> Step:
        """Any activations and calm weights. None equals its zero point, so each has a say."""
        a_range, b_range = limits(lookup(self.left)), _around(self.right, CALM)
        if self.k > _SAFE_DEPTH:
            a_range, b_range = _around(self.left, 7), _around(self.right, 7)
        a, b = self._matrices(a_range, b_range)
        a ^= a == self.a_zeros[:, np.newaxis]
        b ^= b == self.b_zeros[:, np.newaxis]
        return self._fitted(a, b)

    def quiet(self, factor: float | None = None) -> Step:
        """Each code is next to its zero point, and a factor of about 1 lets every term show."""
        self.b_zeros = self.b_zeros.clip(*_around(self.right, CALM - 1))
        self.a_zeros = self.a_zeros.clip(*_around(self.left, 126))
        a, b = self._matrices((0, 1), (0, 1))
        a = self.a_zeros[:, np.newaxis] + 2 * a - 1
        b = self.b_zeros[:, np.newaxis] + 2 * b - 1
        return self._step(a, b, factor or 1 + np.floor(self._fractions() * 2**17) / 2**19)

    def loud(self) -> Step:
        """Half of the codes are at an end of their range, and the rest are anywhere."""
        low, high = limits(lookup(self.right))
        ranges = limits(lookup(self.left)), (low if "least-weight" in self.kinds else low + 1, high)
        a, b = self._matrices(*ranges)
        a_choices, b_choices = self._matrices((0, 3), (0, 3), "ends")
        a = np.select([a_choices == 0, a_choices == 1], ranges[0], a)
        b = np.select([b_choices == 0, b_choices == 1], ranges[1], b)
        return self._fitted(a, b)

    def long_sums(self) -> Step:
        """Large products of one sign. Every other row of `b` is on the other side of its middle."""
        _, high = limits(lookup(self.left))
        a, b = self._matrices((high - 15, high), (CALM - 15, CALM))
        b[1::2] *= -1
        return self._fitted(a, middle(self.right) + b)

    def far_past_the_range(self) -> Step:
        a, b = self._matrices(limits(lookup(self.left)), _around(self.right, CALM))
        return self._step(a, b, 3.0)

    def every_code(self) -> list[Step]:
        """Each row of `b` has one code that is not its middle, and each column of `a` has all."""
        rows, columns = np.ogrid[: self.m, : self.k]
        a = _wrapped(self.left, rows + 7 * columns)
        codes = _wrapped(self.right, np.arange(self.n))
        if not self.is_requantized:
            return [self._step(a, self._one_in_each_row(codes))]
        # A result has room for a code only if the other side is 1.
        return [
            self._step(a, self._one_in_each_row(self.b_zeros + 1)),
            self._step(np.full_like(a, self.a_zeros[0] + 1), self._one_in_each_row(codes)),
        ]

    def with_sums(self, sums: Array, factor: float) -> Step:
        """Each row of the product is these sums, over and over."""
        a = np.full((self.m, self.k), 127)
        a[:, -1] = 1
        wholes, rests = np.divmod(np.resize(sums, (self.n, 1)) + CALM, 127)
        shares = (wholes + np.arange(self.k - 1)) // (self.k - 1)  # these add up to `wholes`
        b = np.hstack([shares, rests - CALM])
        return self._step(a + self.a_zeros[0], b + self.b_zeros[0], factor)

    def _one_in_each_row(self, codes: Array) -> Array:
        b = np.full((self.n, self.k), middle(self.right))
        b[np.arange(self.n), np.arange(self.n) % self.k] = codes
        return b

    def _fitted(self, a: Array, b: Array) -> Step:
        """Under factors that spread the sums over the range of the result."""
        if not self.is_requantized:
            return self._step(a, b)
        sums = integer_matmul(self.left, self.right, a[:8], b[:8], self.a_zeros, self.b_zeros[:8])
        bits = max(int(np.abs(sums).max()).bit_length(), 6)
        return self._step(a, b, np.ldexp(1 + self._fractions(), 6 - bits))

    def _step(self, a: Array, b: Array, factors: Array | float = 1.0) -> Step:
        """A factor may have 20 significant bits, since 15 times it must fit float32."""
        shared = {"a": a, "b": b, "b_zero_points": self.b_zeros}
        if not self.is_requantized:
            return step(self.point, **shared, a_zero_points=self.a_zeros)
        zero_point = middle(self.left)
        if "a-zero-point" in self.kinds:
            zero_point += int(self._drawn("result", 1, (-31, 31))[0]) | 1
        return step(
            self.point,
            **shared,
            a_zero_point=int(self.a_zeros[0]),
            a_scale=np.float32(3 / 2),
            b_scales=np.full(self.b_zeros.shape, 5 / 4 * factors, np.float32),
            scale=np.float32(15 / 8),
            zero_point=zero_point,
        )

    def _zero_points(self, name: str, dtype: str, count: int) -> Array:
        """A fifth of them are at an end of the range."""
        if f"{name}-zero-point" not in self.kinds:
            return np.full(count, middle(dtype) if self.is_requantized else 0)
        low, high = limits(lookup(dtype))
        ends = self._drawn(f"{name} ends", count, (0, 9))
        anywhere = self._drawn(f"{name} zero points", count, (low, high))
        return np.where(ends == 0, low, np.where(ends == 1, high, anywhere))

    def _fractions(self) -> Array:
        """One for each scale of `b`, from 0 to 1 in 19 bits."""
        words = np.frombuffer(self._noise("scales", 4 * self.b_zeros.size), "<u4")
        return np.asarray(words % 2**19 / 2**19)

    def _matrices(
        self, a_range: tuple[int, int], b_range: tuple[int, int], what: str = "codes"
    ) -> tuple[Array, Array]:
        a = self._drawn(f"a {what}", self.m * self.k, a_range)
        b = self._drawn(f"b {what}", self.n * self.k, b_range)
        return a.reshape(self.m, self.k), b.reshape(self.n, self.k)

    def _drawn(self, what: str, count: int, ends: tuple[int, int]) -> Array:
        low, high = ends
        by_byte = low + np.arange(256) % (high - low + 1)
        return np.asarray(by_byte.take(np.frombuffer(self._noise(what, count), np.uint8)))

    def _noise(self, what: str, size: int) -> bytes:
        return noise(f"{what} {self.m} {self.n} {self.k} {self.label}", size)


def middle(dtype: str) -> int:
    low, high = limits(lookup(dtype))
    return (low + high + 1) // 2


def _around(dtype: str, reach: int) -> tuple[int, int]:
    low, high = limits(lookup(dtype))
    return max(low, middle(dtype) - reach), min(high, middle(dtype) + reach)


def _wrapped(dtype: str, counts: Array) -> Array:
    low, high = limits(lookup(dtype))
    return np.asarray(low + counts % (high - low + 1))
