"""Measure how many random bits a stochastic cast uses, and the bias that follows."""

from collections.abc import Callable
from functools import cache

from dtype_conformance.areas.stochastic.draws import read_draws
from dtype_conformance.areas.stochastic.inputs import small_fractions
from dtype_conformance.areas.stochastic.odds import IDEAL, Scheme, fitting_schemes
from dtype_conformance.words import plural
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Answer, Call, Values
from dtype_spec.profiles import Profile
from dtype_spec.schema import MOST_MEASURED_BITS


class Conventions:
    """`ask` makes one call. What is found goes into the report, and no check is held to it."""

    def __init__(
        self,
        profile: Profile,
        named: list[str],
        ask: Callable[[Call], Answer],
        found: dict[str, str],
    ) -> None:
        self._profile, self._ask = profile, ask
        self._found = found  # gains "float32 to bfloat16 noise": "3 random bits in variant A, ..."
        self.settled = cache(self._measure)

    def _measure(self, source: str, target: str) -> Values:
        old, new = lookup(source).format, lookup(target).format
        if not (old and new and (codes := small_fractions(source, target)).size):
            return {}
        args = {"source": source, "target": target, "codes": codes}
        args |= self._profile.usual_options("stochastic_cast", args)
        answer = self._ask(Call("stochastic_cast", args))
        if answer.status != "result" or answer.result["codes"].size != codes.size:
            return {}
        if schemes := fitting_schemes(read_draws(args, answer.result)):
            words = _words(schemes, old.mantissa_bits - new.mantissa_bits)
            self._found[f"{source} to {target} noise"] = words
        return {}


def _words(schemes: list[Scheme], dropped_bits: int) -> str:
    if IDEAL in schemes:
        return f"{min(dropped_bits, MOST_MEASURED_BITS)} random bits or more, with no bias seen"
    scheme = schemes[0]
    bias = scheme.bias(dropped_bits)
    follows = f"a bias of {bias:+.3g} of a step in magnitude" if bias else "no bias"
    return f"{plural(scheme.bits, 'random bit')} in variant {scheme.variant}, with {follows}"
