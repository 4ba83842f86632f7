"""A dtype, or a value in a dtype, in words."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from dtype_conformance.area import Explanations
from dtype_conformance.areas.casts.conventions import CONVENTIONS
from dtype_conformance.areas.casts.coverage import coverage
from dtype_conformance.areas.casts.input_kinds import KINDS, classify
from dtype_conformance.areas.casts.numbers import exact_value, neighbours
from dtype_conformance.display.console import Console
from dtype_conformance.display.drawings import fields
from dtype_conformance.display.words import plural
from dtype_conformance.expectation import Expectation
from dtype_reference import cast, decode, encode, nbytes
from dtype_reference.dtypes import code_type, format_of, limits, lookup
from dtype_spec.arrays import show_code
from dtype_spec.calls import Call, Step, Values
from dtype_spec.dtypes import GROUPS
from dtype_spec.errors import NoVerdictError
from dtype_spec.model import Spec
from dtype_spec.profiles import Profile


def summary(dtype: str) -> str:
    element = lookup(dtype)
    if element.kind == "float":
        return ", ".join(f"{name} {width}" for name, width in fields(dtype).items())
    if element.kind == "bool":
        return "a truth value in a byte" if element.bits == 8 else "a truth value in one bit"
    kind = "two's complement" if element.kind == "signed" else "unsigned"
    scaled = {"symmetric": ", times a scale", "asymmetric": ", with a scale and a zero point"}
    return f"{kind}{scaled.get(element.quantization or '', '')}"


def print_dtype(console: Console, spec: Spec, dtype: str) -> None:
    element = lookup(dtype)
    console.line((dtype, "bold"), f": {plural(element.bits, 'bit')}; {summary(dtype)}")
    if lookup(dtype).kind == "float":
        console.rows(_float_facts(dtype))
    else:
        console.rows([("range", "{} to {}".format(*limits(element)))])
    console.rows([("packed", f"3 elements take {plural(nbytes(dtype, 3), 'byte')}")])
    if dtype == "bool":
        console.rows([("see also", "bool1, which packs eight to a byte")])
    _print_profiles(console, spec, "what it permits", partial(_permits, dtype))


def print_value(console: Console, spec: Spec, dtype: str, text: str) -> None:
    """`text` is a number, or a code in hex or binary."""
    if re.fullmatch(r"0x[0-9a-f_]*[0-9a-f]|0b[01_]*[01]", text.lower()):
        _print_code(console, dtype, int(text.replace("_", ""), 0))
        return
    source, code = _parsed(text)
    console.line((f"{text} in {dtype}", "bold"))
    kind = KINDS[classify(source, dtype, np.array([code], code_type(lookup(source))))[0]]
    console.rows([("read as", f"the {source} {_shown(source, code)}")])
    if around := neighbours(source, dtype, code):
        console.rows([("lies", around.words)])
        console.rows([("below", _spelled(dtype, around.below))])
        console.rows([("above", _spelled(dtype, around.above))])
    else:
        nearest = int(cast(source, dtype, [code], overflow="saturate")[0])
        number = exact_value(source, code)
        if number is not None and number == exact_value(dtype, nearest):
            console.rows([("exactly", _spelled(dtype, nearest)), *_code_facts(dtype, nearest)])
        elif number is not None and lookup(dtype).kind != "bool":
            console.rows([("lies", "outside the range"), ("nearest", _spelled(dtype, nearest))])
    outcomes = partial(_outcomes, spec, source, dtype, code, kind)
    _print_profiles(console, spec, f"what a cast from {source} gives", outcomes)


def _float_facts(dtype: str) -> list[tuple[str, str]]:
    fmt = format_of(lookup(dtype))
    zero = "+0 and -0" if fmt.signed and not fmt.nan_is_minus_zero else "+0 only"
    has_subnormals = fmt.has_zero and not fmt.flushes and fmt.mantissa_bits
    smallest_normal = fmt.has_zero << fmt.mantissa_bits
    normal = f"{_spelled(dtype, smallest_normal)}, the smallest"
    return [
        ("bias", str(fmt.bias)),
        ("largest", _spelled(dtype, fmt.largest)),
        ("normal", normal if smallest_normal <= fmt.largest else "none"),
        ("subnormal", f"{_spelled(dtype, 1)}, the smallest" if has_subnormals else "none"),
        ("epsilon", f"2^{-fmt.mantissa_bits}, the step from 1 to the next value"),
        ("zero", zero if fmt.has_zero else "none"),
        ("infinity", "none" if fmt.infinity is None else _spelled(dtype, fmt.infinity)),
        ("NaN", "none" if fmt.nan is None else _spelled(dtype, fmt.nan)),
    ]


def _print_code(console: Console, dtype: str, code: int) -> None:
    if code >> lookup(dtype).bits:
        raise NoVerdictError(f"0x{code:X} does not fit the {lookup(dtype).bits} bits of {dtype}")
    console.line((f"{_shown(dtype, code)} in {dtype}", "bold"))
    console.rows([("bits", _bits(dtype, code)), *_code_facts(dtype, code)])


def _code_facts(dtype: str, code: int) -> Iterator[tuple[str, str]]:
    """Its fields, and the finite values on either side."""
    if lookup(dtype).kind == "float":
        parts = zip(fields(dtype), _bits(dtype, code).split(), strict=True)
        named = ", ".join(f"{name} {int(bits, 2)}" for name, bits in parts)
        yield "fields", f"{named}; the bias is {format_of(lookup(dtype)).bias}"
    if (number := exact_value(dtype, code)) is None:
        return
    size = 2 ** lookup(dtype).bits
    # Past zero, a float's next value has the other sign.
    nearby = [(code + 1) % size, (code - 1) % size, 0, 1, (size // 2 + 1) % size]
    values = {value: c for c in nearby if (value := exact_value(dtype, c)) is not None}
    if lower := [value for value in values if value < number]:
        yield "below", _spelled(dtype, values[max(lower)])
    if higher := [value for value in values if value > number]:
        yield "above", _spelled(dtype, values[min(higher)])


def _parsed(text: str) -> tuple[str, int]:
    """The number as a float32 if that holds it, or else as a 64-bit integer or a float64."""
    word = {"true": "1", "false": "0"}.get(text.lower(), text)
    try:
        number = float.fromhex(word) if "0x" in word.lower() else float(word)
    except (ValueError, OverflowError):
        raise NoVerdictError(f"{text!r} is neither a number nor a code such as 0x3F80") from None
    whole = int(word) if re.fullmatch(r"[-+]?\d{1,20}", word) else None
    if whole is not None and whole != number and -(2**63) <= whole < 2**64:
        return "int64" if whole < 0 else "uint64", whole % 2**64
    fits = math.isnan(number) or decode("float32", encode("float32", number)) == number
    source = "float32" if fits else "float64"
    return source, int(encode(source, number))


def _print_profiles(
    console: Console, spec: Spec, heading: str, answers: Callable[[Profile], Iterator[str]]
) -> None:
    alike = defaultdict(list)
    for profile in spec.profiles.values():
        alike[tuple(answers(profile))].append(profile.name)
    table = [
        [", ".join(names) if index == 0 else "", answer]
        for said, names in alike.items()
        for index, answer in enumerate(said)
    ]
    console.line()
    console.columns(["profile", heading], table)


def _permits(dtype: str, profile: Profile) -> Iterator[str]:
    if dtype in profile.missing_dtypes:
        yield "does not have it"
    elif lookup(dtype).kind != "float" or not profile.covers(
        "cast", {"source": "float32", "target": dtype}
    ):
        yield "has it"
    else:
        for option, choices in profile.permitted(
            "cast", {"source": "float32", "target": dtype}
        ).items():
            yield f"{option}: {' | '.join(CONVENTIONS.words[choice] for choice in choices)}"


def _outcomes(
    spec: Spec, source: str, target: str, code: int, kind: str, profile: Profile
) -> Iterator[str]:
    """Each answer that `check` would accept, with the rule and the convention that gives it."""
    args: Values = {"source": source, "target": target}
    if target not in (*GROUPS["castable"], *spec.dtypes) or not profile.covers("cast", args):
        yield "has no such cast"
        return
    args |= {"codes": np.array([code], code_type(lookup(source)))}
    permitted = profile.permitted("cast", args)
    ways = defaultdict(list)
    for choices in product(*permitted.values()):
        convention = dict(zip(permitted, choices, strict=True))
        cover = coverage(spec, profile, source, target, convention).get(kind)
        if cover is None:
            ways["anything: it is not judged"].append(convention)
            continue
        for result in Expectation(Step(Call("cast", args | convention)), cover.either).results():
            shown = _shown(target, int(result["codes"][0]))
            shown = "any NaN" if shown.endswith("(nan)") else shown
            ways[f"{shown}, by {cover.rule}"].append(convention)
    for answer, conventions in ways.items():
        taken = {o: dict.fromkeys(convention[o] for convention in conventions) for o in permitted}
        conditions = [
            f"{option}: {' | '.join(CONVENTIONS.words[choice] for choice in choices)}"
            for option, choices in taken.items()
            if len(choices) < len(permitted[option])
        ]
        yield answer + (f" ({'; '.join(conditions)})" if conditions else "")


def _shown(dtype: str, code: int) -> str:
    """A code and its value, with every digit that tells it from its neighbours."""
    if "* 2^" in (as_product := show_code(dtype, code)):
        return as_product
    value = (
        float(decode(dtype, code)) if lookup(dtype).kind == "float" else exact_value(dtype, code)
    )
    return f"0x{code:0{(lookup(dtype).bits + 3) // 4}X} ({value})"


def _spelled(dtype: str, code: int) -> str:
    return f"{_bits(dtype, code)}  {_shown(dtype, code)}"


def _bits(dtype: str, code: int) -> str:
    digits = iter(f"{code:0{lookup(dtype).bits}b}")
    return " ".join("".join(next(digits) for _ in range(n)) for n in fields(dtype).values())


EXPLANATIONS = Explanations(
    ("bool", "signed", "unsigned", "float"), summary, print_dtype, print_value
)
