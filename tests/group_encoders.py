"""Group encoders as users write them, in NumPy. They share no code with the reference.

A recipe is given groups, [count, size], and a dtype's least and greatest values. It gives the
values, and a column of scales and one of offsets.
"""

import ml_dtypes
import numpy as np

BFLOAT16 = ml_dtypes.bfloat16


def amax(x):
    return np.abs(x).max(axis=1, keepdims=True)


def ends(x):
    return x.min(axis=1, keepdims=True), x.max(axis=1, keepdims=True)


def ends_with_zero(x):
    least, greatest = ends(x)
    return np.minimum(least, 0), np.maximum(greatest, 0)


def stored(x, dtype):
    return x.astype(dtype).astype(np.float32)


def over(x, scales):
    return x / np.where(scales == 0, np.float32(np.inf), scales)


def nearest(x, low, high, scales, offsets):
    return np.rint(over(x - offsets, scales)).clip(low, high), scales, offsets


def around_zero(x, low, high, scales):
    middle = (low + high + 1) // 2
    return (np.rint(over(x, scales)) + middle).clip(low, high), scales, -middle * scales


def symmetric(x, low, high):
    return around_zero(x, low, high, amax(x) / ((high - low) // 2))


def full_range(x, low, high):
    return around_zero(x, low, high, np.maximum(amax(x) / ((high - low) / 2), 1e-5))


def signed_peak(x, low, high):
    """The values are chosen before the scale is rounded to float16."""
    peaks = np.take_along_axis(x, np.abs(x).argmax(axis=1, keepdims=True), 1)
    values, scales, _ = around_zero(x, low, high, peaks / -((high - low + 1) // 2))
    return values, stored(scales, np.float16), -((low + high + 1) // 2) * stored(scales, np.float16)


def ties_away(x, low, high):
    scales, middle = amax(x) / ((high - low) // 2), (low + high + 1) // 2
    quotients = x * over(np.float32(1), scales)
    return np.trunc(quotients + np.copysign(0.5, quotients)) + middle, scales, -middle * scales


def no_level_at_zero(x, low, high):
    scales = 2 * amax(x) / (high - low)
    return nearest(x, low, high, scales, -(low + high) / 2 * scales)


def min_max(x, low, high, dtype=np.float32):
    least, greatest = ends(x)
    scales = stored((greatest - least) / (high - low), dtype)
    return nearest(x, low, high, scales, stored(least - low * scales, dtype))


def min_max_float16(x, low, high):
    return min_max(x, low, high, np.float16)


def min_max_bfloat16(x, low, high):
    return min_max(x, low, high, BFLOAT16)


def min_max_one_for_constants(x, low, high):
    least, greatest = ends(x)
    scales = np.where(greatest > least, (greatest - least) / (high - low), np.float32(1))
    return nearest(x, low, high, scales, least - low * scales)


def with_zero_point(x, low, high, least, scales):
    zero_points = (low - np.rint(over(least, scales))).clip(low, high)
    return (np.rint(over(x, scales)) + zero_points).clip(low, high), scales, -zero_points * scales


def zero_including(x, low, high, dtype=np.float32):
    """A group of zeros is taken to go from -1 to 1."""
    least, greatest = ends_with_zero(x)
    is_zero = least == greatest
    least, greatest = least - is_zero, greatest + is_zero
    return with_zero_point(x, low, high, least, stored((greatest - least) / (high - low), dtype))


def zero_including_float16(x, low, high):
    values, scales, offsets = zero_including(x, low, high, np.float16)
    return values, scales, stored(offsets, np.float16)


def power_above(x):
    return np.exp2(np.ceil(np.log2(np.maximum(x, 1e-30))))


def power_of_two_up(x, low, high):
    return around_zero(x, low, high, power_above(amax(x) / ((high - low) // 2)))


def power_of_two_down(x, low, high):
    below = np.exp2(np.floor(np.log2(np.maximum(amax(x), 1e-30))))
    return around_zero(x, low, high, below / ((high - low + 1) // 4))


def power_of_two_zero_point(x, low, high):
    least, greatest = ends_with_zero(x)
    return with_zero_point(x, low, high, least, power_above((greatest - least) / (high - low)))


def best_of(x, answers, power=2):
    costs = [(np.abs(v * s + o - x).astype(float) ** power).sum(axis=1) for v, s, o in answers]
    chosen = np.argmin(costs, axis=0), np.arange(len(x))
    return tuple(np.array(parts)[chosen] for parts in zip(*answers, strict=True))


def clamping_search(x, low, high, power=2):
    plain = amax(x) / ((high - low) // 2)
    shares = 1, 0.95, 0.9, 0.8, 0.65, 0.5
    return best_of(x, [around_zero(x, low, high, share * plain) for share in shares], power)


def least_mean_error(x, low, high):
    return clamping_search(x, low, high, power=1)


def shrinking_search(x, low, high):
    least, greatest = ends_with_zero(x)
    plain = (greatest - least) / (high - low)
    answers = [with_zero_point(x, low, high, p * least, p * plain) for p in (1, 0.93, 0.86, 0.8)]
    return best_of(x, answers, power=2.4)


def least_squares(x, low, high):
    """The scale and the offset are fitted to the values, which are not chosen again."""
    values, _, _ = min_max(x, low, high)
    v, x = values.astype(float), x.astype(float)
    centred = v - v.mean(axis=1, keepdims=True)
    scales = over((centred * x).sum(axis=1), (centred**2).sum(axis=1))[:, None]
    return values, scales, (x - scales * v).mean(axis=1, keepdims=True)


INTEGER_RECIPES = [
    *(symmetric, full_range, signed_peak, ties_away, no_level_at_zero),
    *(min_max, min_max_float16, min_max_bfloat16, min_max_one_for_constants),
    *(zero_including, zero_including_float16),
    *(power_of_two_up, power_of_two_down, power_of_two_zero_point),
    *(clamping_search, least_mean_error, shrinking_search, least_squares),
]
# From a group's largest magnitude and the dtype's largest value, the scale.
FLOAT_SCALES = {
    "plain": lambda peak, top: peak / top,
    "floored": lambda peak, top: np.maximum(peak, 1e-4) / top,
    "headroom": lambda peak, top: peak / (0.6 * top),
    "float16": lambda peak, top: stored(peak / top, np.float16),
    "bfloat16": lambda peak, top: stored(peak / top, BFLOAT16),
    "power-up": lambda peak, top: power_above(peak / top),
    "power-down": lambda peak, top: power_above(peak * (1 + 2**-23)) / power_above(top),
}


def in_groups(recipe, reals, group_shape):
    (rows, columns), (height, width) = reals.shape, group_shape
    tiles = reals.reshape(rows // height, height, columns // width, width).swapaxes(1, 2)
    values, scales, offsets = recipe(tiles.reshape(-1, height * width))
    values = values.reshape(tiles.shape).swapaxes(1, 2).reshape(rows, columns)
    return values.astype(np.int64), np.float32(scales.ravel()), np.float32(offsets.ravel())


def of_integers(recipe):
    def group_encode(dtype, reals, group_shape):
        if dtype.startswith("float"):
            raise NotImplementedError
        count = 2 ** int(dtype[-1])
        low = 0 if dtype.startswith("u") else -count // 2
        return in_groups(lambda x: recipe(x, low, low + count - 1), reals, group_shape)

    return group_encode


def of_floats(scale):
    def group_encode(dtype, reals, group_shape):
        if not dtype.startswith("float"):
            raise NotImplementedError
        top = float(ml_dtypes.finfo(dtype).max)

        def recipe(x):
            scales = np.float32(scale(amax(x), top))
            return over(x, scales).clip(-top, top).astype(dtype).view(np.uint8), scales, 0 * scales

        return in_groups(recipe, reals, group_shape)

    return group_encode
