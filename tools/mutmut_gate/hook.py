"""The one test that mutmut runs.

mutmut first runs it unmutated, to see what it calls. That run fixes the right answers, and the
process of each mutant is forked from it and inherits them.
"""

import gc
import math
import os
import pickle
import resource
import tempfile
import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import pytest
from mutmut.mutation.trampoline import get_mutant_under_test, set_mutant_under_test
from mutmut.state import state
from mutmut.stats import SUSPICIOUS_EXIT_CODE
from tools.mutmut_gate import definitions, files
from tools.mutmut_gate.refutation import behaviour, fuzzed_calls
from tools.mutmut_gate.results import EXIT_STATUSES, PACKAGE, MutatedModule, Status, is_wording_only
from tools.mutmut_gate.trial import Ask, Effect, Trial, trials, with_fewer_grid_points, worst_effect

from dtype_conformance.expectation import right_answer
from dtype_conformance.planning.checks import Check
from dtype_spec.calls import Answer, Call, Step
from dtype_spec.loader import load_spec

MEMORY_BYTES = 3 * 2**30

_Value = TypeVar("_Value")


class Probe(NamedTuple):
    """Anything that a mutant can be put to."""

    kind: Literal["case", "grid", "fuzzed"]
    effect_of: Callable[[str], Effect]
    expects_an_error: bool = False


_all: list[tuple[float, Probe]] = []  # each with the seconds that it took to make and answer
_reaching: dict[str, list[Probe]] = defaultdict(list)  # by mutmut's name for a function
_seconds: dict[str, float] = {}  # what those probes took together
_store = tempfile.TemporaryFile(dir=".")  # noqa: SIM115


def test_spec() -> None:
    mutant = get_mutant_under_test()
    # The grids and the judge use the reference too, so a mutant is on only while it answers.
    with _switched_to(""):
        if mutant == "stats":
            _record(mutant)
            pytest.main = partial(_without_pytest, pytest.main)
            return
        if mutant in ("", "fail"):  # these are mutmut's checks of its own setup
            assert not any(probe.effect_of(mutant) for _, probe in _all if probe.kind != "grid")
            return
        try:
            _limit_resources(mutant)
            os._exit(EXIT_STATUSES[_status_of(mutant)])
        except Exception:  # the judge broke, which is no kill
            traceback.print_exc()
            os._exit(SUSPICIOUS_EXIT_CODE)


def _without_pytest(main: Callable[..., int], *arguments: Any, **options: Any) -> int:
    """mutmut starts pytest afresh for each mutant, which takes longer than most do to die."""
    if "__mutmut_" in get_mutant_under_test():
        test_spec()
    return main(*arguments, **options)


def _status_of(mutant: str) -> Status:
    probes = _reaching[mutant.partition("__mutmut_")[0]]
    module, _, name = mutant.removeprefix("dtype_reference.").rpartition(".")
    if is_wording_only(*MutatedModule(Path(PACKAGE), module).before_and_after(name)):
        probes = [probe for probe in probes if probe.expects_an_error]
    cases, grids, fuzzed = ([p for p in probes if p.kind == k] for k in ("case", "grid", "fuzzed"))
    if effect := worst_effect(partial(probe.effect_of, mutant) for probe in cases):
        return effect
    if any(probe.effect_of(mutant) for probe in grids):
        return "grid only"
    if any(probe.effect_of(mutant) for probe in fuzzed):
        return "refuted"
    return "survived" if fuzzed else "not fuzzed"


def _limit_resources(mutant: str) -> None:
    """A limit on CPU time, unlike mutmut's on wall time, is the same on a busy machine."""
    of_its_own = 5 * _seconds[mutant.partition("__mutmut_")[0]] + 5
    seconds = math.ceil(min(of_its_own, sum(seconds for seconds, _ in _all)))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _record(stats: str) -> None:
    """Keep the probes that reach each function, the quickest first."""
    called = state()._stats
    reaching = defaultdict(list)
    start = time.process_time()
    for probe in _probes(stats):
        _all.append((time.process_time() - start, probe))
        for function in called:
            reaching[function].append(_all[-1])
        called.clear()
        start = time.process_time()
    for function, timed in reaching.items():
        _reaching[function] = [probe for _, probe in sorted(timed, key=lambda pair: pair[0])]
        _seconds[function] = sum(seconds for seconds, _ in timed)
    called.update(_reaching)
    gc.freeze()  # or each fork would copy all that was recorded


def _probes(stats: str) -> Iterator[Probe]:
    """Each has just been answered under mutmut's watch."""
    spec = with_fewer_grid_points(load_spec())
    for trial in trials(spec, _ask_of(stats)):
        refuses = any(step.refusal == "required" for step in trial.steps)
        kind: Literal["case", "grid"] = "grid" if trial.check.is_grid else "case"
        yield Probe(kind, partial(_of_trial, trial.check, _on_the_disk(trial.steps)), refuses)
    for case in definitions.CASES.values():
        _of_definition(case, stats)
        yield Probe("case", partial(_of_definition, case), "error" in case)
    for file_case in files.CASES.values():
        _of_file(file_case, stats)
        yield Probe("case", partial(_of_file, file_case), files.expects_an_error(file_case))
    for call in fuzzed_calls(load_spec()):
        with _switched_to(stats):
            unmutated = behaviour(call)
        yield Probe("fuzzed", partial(_of_fuzzed, _on_the_disk((call, unmutated))))


def _on_the_disk(value: _Value) -> Callable[[], _Value]:
    """A fork takes time for each page in memory, and few mutants get as far as the large probes."""
    offset, size = _store.tell(), _store.write(pickle.dumps(value))
    _store.flush()
    return lambda: pickle.loads(os.pread(_store.fileno(), size, offset))


def _of_trial(check: Check, steps: Callable[[], list[Step]], mutant: str) -> Effect:
    return Trial(check, steps()).effect_of(_ask_of(mutant))


def _of_definition(case: dict[str, object], mutant: str) -> Effect:
    with _switched_to(mutant):
        return definitions.effect_on(case)


def _of_file(case: files.Case, mutant: str) -> Effect:
    with _switched_to(mutant):
        return files.effect_on(case)


def _of_fuzzed(recorded: Callable[[], tuple[Call, list[object]]], mutant: str) -> Effect:
    call, unmutated = recorded()
    with _switched_to(mutant):
        return None if behaviour(call) == unmutated else "wrong answer"


def _ask_of(mutant: str) -> Ask:
    def ask(calls: list[Call]) -> list[Answer]:
        with _switched_to(mutant):
            return [_answer(call) for call in calls]

    return ask


def _answer(call: Call) -> Answer:
    try:
        return right_answer(call)
    except Exception as error:  # the adapter reads a result with the mutant's own help
        return Answer("error", {}, repr(error))


@contextmanager
def _switched_to(mutant: str) -> Iterator[None]:
    before = get_mutant_under_test()
    set_mutant_under_test(mutant)
    try:
        yield
    finally:
        set_mutant_under_test(before)
