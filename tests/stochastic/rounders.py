"""Rounders from float32 to bfloat16, which share no code with the reference."""

from types import SimpleNamespace

import numpy as np


def rounder(noise, finish=None):
    """`noise(random, codes)` is added to the bits, and the sum is truncated."""
    random = np.random.default_rng(SEEDS.pop())

    def stochastic_cast(source, target, codes):
        if (source, target) != ("float32", "bfloat16"):
            raise NotImplementedError
        sums = codes.astype(np.int64) + noise(random, codes)
        results = (finish(codes, sums) if finish else sums) >> 16
        return np.where(np.isnan(codes.view(np.float32)), 0x7FC0, results).astype(np.uint16)

    return SimpleNamespace(stochastic_cast=stochastic_cast)


def few_bits(bits, variant):
    def noise(random, codes):
        unit = 1 << (16 - bits)
        to_even = unit // 2 - 1 + (codes >> (16 - bits) & 1) if unit > 1 else 0
        rounding = {"A": 0, "B": unit // 2, "C": to_even}[variant]
        return random.integers(2**bits, size=codes.size) * unit + rounding

    return noise


SEEDS = list(range(10_000))
SOUND = {f"{n}-bits-{v}": few_bits(n, v) for n in (1, 3, 8) for v in "ABC"}
SOUND["16-bits"] = few_bits(16, "A")
