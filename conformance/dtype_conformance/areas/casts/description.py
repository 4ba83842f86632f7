"""Wrong casts in words: which inputs, in which direction, by how much, and what passes."""

from collections.abc import Iterator, Sequence

import numpy as np

from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.display.words import listed, span
from dtype_conformance.expectation import Observation
from dtype_reference import decode
from dtype_reference.dtypes import Array
from dtype_spec.calls import Values

_KIND_WORDS = {
    "nan": "NaNs",
    "unsigned": "zeros and negative numbers",
    "infinity": "infinities",
    "overflow": "numbers past the target's range",
    "near-overflow": "numbers just over the largest value",
    "underflow": "numbers under the target's range",
    "near-normal": "numbers just under the smallest normal",
    "subnormal": "subnormals",
    "fp8-negative-zero": "negative zeros",
    "exact": "numbers that need no rounding",
    "tie": "ties",
    "inexact": "numbers between two values",
}


def _has_wrong_codes(seen: Observation) -> bool:
    """Whether it is a cast that gave codes, where other codes are right."""
    call = seen.step.call
    if call.op != "cast" or seen.answer.status != "result":
        return False
    return len(call.args["codes"]) > 0 and "codes" in seen.expectation.result


def describe(
    failures: Sequence[Observation], same_cast: Sequence[Observation], value: str
) -> tuple[str, list[str]] | None:
    """It has a title if the wrong inputs are of few kinds."""
    if not all(map(_has_wrong_codes, failures)):
        return None
    kinds: set[int] = set()
    numbers = []
    for seen in failures:
        source, target = _dtypes(seen)
        codes = seen.step.call.args["codes"][seen.wrong]
        kinds.update(np.unique(classify(source, target, codes)).tolist())
        numbers.append(decode(source, np.unique(codes)))
    wrong = np.unique(np.concatenate(numbers))
    finite = wrong[np.isfinite(wrong)]
    inputs = _listed(kinds, has_negative=bool((wrong < 0).any()))
    sentences = [f"The wrong inputs are {inputs}."]
    if finite.size:
        signs = set(np.signbit(finite).tolist())
        sign = "of both signs" if len(signs) > 1 else "negative" if signs.pop() else "positive"
        sentences.append(f"The finite ones are {sign}, of magnitude {span(_ends(np.abs(finite)))}.")
    sentences += _what_passes(failures[0], same_cast)
    if wrong.size == finite.size <= 2 and finite.all():
        inputs = listed([f"{number:.9g}" for number in finite])
    elif len(kinds) > 2:
        return "", sentences
    return f"casts {inputs} {f'to {value}' if value else 'wrongly'}", sentences


def _what_passes(first: Observation, same_cast: Sequence[Observation]) -> Iterator[str]:
    source, target = _dtypes(first)
    alike = [seen for seen in same_cast if _options(seen) == _options(first)]
    codes = np.concatenate([seen.step.call.args["codes"] for seen in alike])
    wrong = np.concatenate([seen.wrong[: len(seen.step.call.args["codes"])] for seen in alike])
    if np.isin(codes[~wrong], codes[wrong]).any():
        yield "Some of them are right at another position, or in an array of another length."
    kinds = classify(source, target, codes)
    if clean := set(np.unique(kinds).tolist()) - set(np.unique(kinds[wrong]).tolist()):
        yield f"From {source} to {target}, all the checked {_listed(clean)} pass."
    example = first.step.call.args["codes"][first.wrong][:1]
    passing = decode(source, np.setdiff1d(codes, codes[wrong]))
    number = decode(source, example)[0]
    beside = [*_ends(passing[passing < number])[1:], *_ends(passing[passing > number])[:1]]
    if beside and np.isfinite(number):
        shown = " and ".join(map(repr, beside))
        yield f"The nearest checked inputs to {float(number)!r} that pass there: {shown}."


def _options(seen: Observation) -> Values:
    return {name: value for name, value in seen.step.call.args.items() if name != "codes"}


def _dtypes(seen: Observation) -> tuple[str, str]:
    return seen.step.call.args["source"], seen.step.call.args["target"]


def _ends(numbers: Array) -> list[float]:
    return [float(numbers.min()), float(numbers.max())] if numbers.size else []


def _listed(kinds: set[int], has_negative: bool = True) -> str:
    words = _KIND_WORDS if has_negative else _KIND_WORDS | {"unsigned": "zeros"}
    return listed([words[KINDS[kind]] for kind in sorted(kinds)])
