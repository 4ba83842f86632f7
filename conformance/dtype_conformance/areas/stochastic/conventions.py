"""Measure how many random bits a stochastic cast uses, and the bias that follows."""

import numpy as np

from dtype_conformance.area import Ask, Conventions
from dtype_conformance.areas.stochastic.draws import read_draws
from dtype_conformance.areas.stochastic.inputs import small_fractions
from dtype_conformance.areas.stochastic.odds import IDEAL, Scheme, fitting_schemes
from dtype_conformance.display.words import plural
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Call
from dtype_spec.operations.stochastic import MOST_MEASURED_BITS


def _measure(bare: Call, ask: Ask) -> dict[str, str] | None:
    """What is found goes into the report, and no check is held to it."""
    source, target = bare.args["source"], bare.args["target"]
    old, new = lookup(source).format, lookup(target).format
    if bare.op != "stochastic_cast" or not (old and new):
        return None
    args = bare.args | {"codes": np.repeat(*small_fractions(source, target))}
    if not args["codes"].size:
        return None
    answer = ask(Call(bare.op, args))
    if answer.status != "result" or answer.result["codes"].size != args["codes"].size:
        return None
    if not (schemes := fitting_schemes(read_draws(args, answer.result))):
        return None
    return {f"{source} to {target} noise": _words(schemes, old.mantissa_bits - new.mantissa_bits)}


def _words(schemes: list[Scheme], dropped_bits: int) -> str:
    if IDEAL in schemes:
        return f"{min(dropped_bits, MOST_MEASURED_BITS)} random bits or more, with no bias seen"
    scheme = schemes[0]
    bias = scheme.bias(dropped_bits)
    follows = f"a bias of {bias:+.3g} of a step in magnitude" if bias else "no bias"
    return f"{plural(scheme.bits, 'random bit')} in variant {scheme.variant}, with {follows}"


CONVENTIONS = Conventions(measure=_measure)
