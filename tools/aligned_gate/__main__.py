"""Kill the listed mutants through an implementation that declines all but aligned calls.

`python -m tools.aligned_gate [PATTERN...]` tries those mutants whose killer has an array. One whose
fault cannot show in whole tiles is listed under `exempt/`, with the reason.
"""

import sys
import tomllib
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.patterns import matches
from dtype_conformance.planning.shapes import is_aligned
from dtype_conformance.session import Session
from dtype_mutations.catalogue import load_catalogue, patched_sources
from dtype_mutations.runner import MutantHost
from dtype_spec.calls import Answer, Call
from dtype_spec.loader import load_spec
from dtype_spec.model import Case
from dtype_spec.operations import OPERATIONS

EXEMPT = Path(__file__).parent / "exempt"


class AlignedOnly(MutantHost):
    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        aligned = [call for call in calls if is_aligned(call)]
        answers = iter(list(super().ask(aligned)) if aligned else [])
        for call in calls:
            answer = next(answers) if is_aligned(call) else Answer("unsupported", {}, "not aligned")
            yield answer
            if answer.is_fatal:
                return


def main(*patterns: str) -> int:
    spec = load_spec()
    lists = (tomllib.loads(path.read_text("utf-8")) for path in EXEMPT.glob("*.toml"))
    exempt = [pattern for reasons in lists for pattern in reasons]
    mutants = {
        name: mutant
        for name, mutant in load_catalogue().items()
        if matches(patterns, name) and _has_an_array(spec.cases[mutant.killer])
    }
    tried = [name for name in mutants if not any(fnmatchcase(name, own) for own in exempt)]
    problems = [
        f"{pattern} is exempt, and matches no mutant"
        for pattern in exempt
        if not patterns and not any(fnmatchcase(name, pattern) for name in mutants)
    ]
    with AlignedOnly() as host:
        host.become({})

        @cache
        def aligned_checks(profile: str) -> list[Check]:
            session = Session(host, spec, profile)
            checks = [c for c in session.checks() if c.id.endswith(("/aligned", "/layer"))]
            return [check for check in checks if session.profile.judges(check.rule_id)]

        for name in tried:
            killer = spec.cases[mutants[name].killer]
            profile = spec.rules[killer.rule].profiles[0]
            checks = _likeliest_first(aligned_checks(profile), killer)
            host.become(patched_sources(name, mutants[name]))
            session = Session(host, spec, profile)
            if not any(_kills(session, check) for check in checks):
                problems.append(f"{name} passes the {len(checks)} aligned checks of its operation")
    print(*problems, sep="\n")
    killed = len(tried) - sum("aligned checks" in problem for problem in problems)
    print(
        f"{killed} of {len(tried)} killed in aligned calls, and {len(mutants) - len(tried)} exempt"
    )
    return 1 if problems else 0


def _has_an_array(case: Case) -> bool:
    return any(field.is_array for call in case.outline for field in OPERATIONS[call.op].arguments)


def _likeliest_first(checks: list[Check], killer: Case) -> list[Check]:
    ops = {call.op for call in killer.outline}
    dtypes = {dtype for op, args in killer.outline for dtype in OPERATIONS[op].dtypes(args)}
    own = [check for check in checks if check.ops[0] in ops]
    own.sort(key=lambda c: (-len(dtypes & set(c.dtypes)), c.rule_id != killer.rule))
    return sorted(own, key=lambda check: check.id.endswith("/layer"))


def _kills(session: Session, check: Check) -> bool:
    seen, _ = session.observe(check)
    return any(one.wrong.any() and one.answer.status in ("result", "refused") for one in seen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
