"""The one test that mutmut runs.

mutmut first runs it unmutated, to see what it calls. That run fixes the right answers, and the
process of each mutant is forked from it and inherits them.
"""

import math
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from mutmut.mutation.trampoline import get_mutant_under_test, set_mutant_under_test
from mutmut.state import state
from mutmut.stats import SUSPICIOUS_EXIT_CODE
from tools.mutmut_gate.results import PACKAGE, MutatedModule, is_wording_only
from tools.mutmut_gate.trial import Ask, Trial, trials

from dtype_conformance.judging.oracle import right_answer
from dtype_spec.calls import Answer, Call
from dtype_spec.loader import load_spec

MEMORY_BYTES = 3 * 2**30

_trials: list[Trial] = []
_seconds: dict[str, float] = {}  # what each took to make and answer, by its id
_reaching: dict[str, list[Trial]] = defaultdict(list)  # by mutmut's name for a function


def test_spec() -> None:
    mutant = get_mutant_under_test()
    # The grids and the judge use the reference too, so a mutant is on only while it answers.
    with _switched_to(""):
        if mutant == "stats":
            _record(_ask_of(mutant))
            return
        try:
            relevant = _trials
            if mutant not in ("", "fail"):  # those are mutmut's checks of its own setup
                _limit_resources()
                relevant = _able_to_kill(mutant)
            killer = next((t for t in relevant if t.is_failed_by(_ask_of(mutant))), None)
        except Exception as error:
            pytest.exit(f"the judge broke, which is no kill: {error!r}", SUSPICIOUS_EXIT_CODE)
    if killer:
        pytest.fail(f"it fails {killer.check.id}", pytrace=False)


def _limit_resources() -> None:
    """A limit on CPU time, unlike mutmut's on wall time, is the same on a busy machine."""
    seconds = math.ceil(3 * sum(_seconds.values()))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds + 5))
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _able_to_kill(mutant: str) -> list[Trial]:
    """A survivor costs every trial that it is put to, so leave out those that it cannot fail."""
    reaching = _reaching[mutant.partition("__mutmut_")[0]]
    _, module, name = mutant.split(".")
    if is_wording_only(*MutatedModule(Path(PACKAGE), module).before_and_after(name)):
        return [t for t in reaching if any(step.refusal == "required" for step in t.steps)]
    return reaching


def _record(ask: Ask) -> None:
    """Keep the trials that reach each function: the cases first, and then the quickest grids."""
    called = state()._stats
    start = time.process_time()
    for trial in trials(load_spec(), ask):
        _trials.append(trial)
        _seconds[trial.check.id] = time.process_time() - start
        for function in called:
            _reaching[function].append(trial)
        called.clear()
        start = time.process_time()
    for reaching in _reaching.values():
        reaching.sort(key=lambda trial: (trial.check.is_grid, _seconds[trial.check.id]))
    called.update(_reaching)


def _ask_of(mutant: str) -> Ask:
    def ask(calls: list[Call]) -> list[Answer]:
        with _switched_to(mutant):
            return [right_answer(call) for call in calls]

    return ask


@contextmanager
def _switched_to(mutant: str) -> Iterator[None]:
    before = get_mutant_under_test()
    set_mutant_under_test(mutant)
    try:
        yield
    finally:
        set_mutant_under_test(before)
