"""Check a few functions in this process, which is far quicker than the command line."""

from functools import cache
from types import SimpleNamespace

from dtype_conformance.judging.oracle import right_answer
from dtype_conformance.judging.verdicts import Runner
from dtype_conformance.planning.checks import select_checks
from dtype_conformance.targets.protocol import Greeting
from dtype_conformance.targets.worker.adapter import Adapter
from dtype_spec.loader import load_spec

_spec = cache(load_spec)


def run(pattern, profile="standard", **functions):
    """The outcomes of the checks that match, and the conventions that were found."""
    adapter = Adapter(SimpleNamespace(**functions))
    implementation = SimpleNamespace(
        greeting=Greeting(1, adapter.operations), ask=lambda calls: map(adapter.answer, calls)
    )
    runner = Runner(implementation, _spec().profiles[profile])
    outcomes = [runner.run(check) for check in select_checks(_spec(), runner.profile, pattern)]
    return outcomes, runner.conventions.found


def verdicts(pattern, profile="standard", **functions):
    return {outcome.result.verdict for outcome in run(pattern, profile, **functions)[0]}


def run_answering(pattern, answer):
    """The outcomes when `answer(call, right)` answers each call. It may answer with a crash."""

    def ask(calls):
        for call in calls:
            yield (given := answer(call, right_answer(call)))
            if given.is_fatal:
                return

    implementation = SimpleNamespace(greeting=Greeting(1, {"nbytes": [], "cast": []}), ask=ask)
    runner = Runner(implementation, _spec().profiles["standard"])
    return [runner.run(check) for check in select_checks(_spec(), runner.profile, pattern)]
