"""Check a few functions in this process, which is far quicker than the command line."""

from functools import cache
from types import SimpleNamespace

from dtype_conformance.expectation import right_answer
from dtype_conformance.session import Session
from dtype_conformance.targets.implementation import Implementation, InProcess
from dtype_conformance.targets.protocol import Greeting
from dtype_spec.loader import load_spec

_spec = cache(load_spec)


def _chosen(session, pattern):
    """A check's whole id means that check, without its shapes."""
    checks = session.checks(pattern)
    return [check for check in checks if check.id == pattern] or checks


def run(pattern, profile="standard", **functions):
    """The outcomes of the checks that match, and the conventions that were found."""
    session = Session(InProcess(SimpleNamespace(**functions)), _spec(), profile)
    return [session.run(check) for check in _chosen(session, pattern)], session.options.found


def verdicts(pattern, profile="standard", **functions):
    return {outcome.result.verdict for outcome in run(pattern, profile, **functions)[0]}


def run_answering(pattern, answer):
    """The outcomes when `answer(call, right)` answers each call. It may answer with a crash."""

    class Answering(Implementation):
        def load(self):
            return Greeting(1, {"nbytes": [], "cast": []})

        def ask(self, calls):
            for call in calls:
                yield (given := answer(call, right_answer(call)))
                if given.is_fatal:
                    return

    session = Session(Answering("answering"), _spec())
    return [session.run(check) for check in _chosen(session, pattern)]
