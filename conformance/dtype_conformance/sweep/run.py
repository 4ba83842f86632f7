"""A whole sweep: what to ask, the findings so far, and the report of them."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from dtype_conformance.conventions import Conventions
from dtype_conformance.coverage import coverage
from dtype_conformance.input_kinds import KINDS
from dtype_conformance.report import RuleText
from dtype_conformance.run import environment
from dtype_conformance.sweep.lane import Crash, Finding, Lane
from dtype_conformance.sweep.loaded import require_same_code
from dtype_conformance.sweep.question import Options, Question
from dtype_conformance.sweep.report import Range, SweepReport, Swept, difference, read_report
from dtype_conformance.sweep.tally import Span, Tally, WrongRange, missing, size
from dtype_spec.calls import Call
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile
from dtype_spec.model import Spec
from dtype_spec.profiles import Pair

# Sweeps these spans, on this machine or on a cluster.
Workforce = Callable[[Question, Sequence[Span]], Generator[Finding, None, None]]


class Sweep:
    def __init__(
        self,
        lane: Lane,
        spec: Spec,
        profile_name: str | None,
        cast: Pair,
        asked: Options,
        shard: tuple[int, int],
    ) -> None:
        """Load the implementation, and settle what it is held to. `asked` has the options set."""
        source, target = cast
        lane.load()
        name, offered = lane.target.name, lane.greeting.operations
        profile = find_profile(spec, profile_name or lane.greeting.profile or "standard")
        if "cast" not in offered:
            raise NoVerdictError(f"{name} has no `cast` to sweep")
        conventions = Conventions(profile, offered, lambda call: next(lane.ask([call])))
        call = conventions.complete(Call("cast", {"source": source, "target": target} | asked))
        settled = conventions.settled(source, target)
        if call is None:
            option = next(o for o in asked if asked[o] != settled[o] and o not in offered["cast"])
            raise NoVerdictError(f"the `cast` of {name} has no parameter `{option}` to set")
        covers = coverage(spec, profile, source, target, settled, asked)
        if not covers:
            raise NoVerdictError(
                f"no rule of profile {profile.name} judges a cast from {source} to {target}"
                + (" with these options" if asked else "")
            )
        options = {k: v for k, v in call.args.items() if k not in ("source", "target")}
        self.question = Question(
            source,
            target,
            options,
            named=[option for option in options if option in offered["cast"]],
            rules={kind: covers[kind].rule for kind in KINDS if kind in covers},
            either={kind: list(cover.either) for kind, cover in covers.items() if cover.either},
        )
        self._is_program = lane.subject.kind == "command"
        self.tally = Tally()
        self.crash: Crash | None = None
        self._blank = _blank_report(lane, spec, self.question, conventions, shard)
        self.scope = self._blank.scope

    def resume(self, path: Path) -> str:
        """Take over the findings of a report, if they can be trusted. Say what was done."""
        saved = read_report(path)
        why = difference(saved.swept, self._blank.swept)
        if why or saved.shard != self._blank.shard:
            why = why or "it is of shard {}/{}".format(*saved.shard)
            raise NoVerdictError(f"cannot resume {path}, which is of another sweep: {why}")
        # A library shows what it loads only as it answers, so some inputs must be left to ask.
        if not saved.gaps:
            return f"{path} is finished and the library may have changed, so it is swept afresh"
        if not saved.loaded and not self._is_program:
            return f"{path} does not say what code answered, so it is swept afresh"
        self.tally = saved.tally
        return f"{size(saved.covered):,} inputs are taken from {path}, and not asked again"

    def run(self, workforce: Workforce, on_progress: Callable[[], object]) -> None:
        """Sweep what is not yet covered, up to the first crash."""
        if not (spans := missing(self.scope, self.tally.covered)):
            return
        with closing(workforce(self.question, spans)) as findings:
            for finding in findings:
                if isinstance(finding, Crash):
                    self.crash = finding
                    return
                require_same_code(self.tally.loaded, finding.loaded, "since the sweep began")
                self.tally += finding
                on_progress()

    def report(self, diagnoses: Sequence[str] = ()) -> SweepReport:
        """`diagnoses` has one for each of the tally's ranges, or none."""
        texts = diagnoses or [""] * len(self.tally.ranges)
        return self._blank.having(
            self.tally, list(map(self._range, self.tally.ranges, texts)), self.crash
        )

    def _range(self, found: WrongRange, diagnosis: str) -> Range:
        first = np.array([found.first])
        expected = int(self.question.right(first)[0])
        rule = self.question.rules[KINDS[self.question.kinds(first)[0]]]
        return Range(found.first, found.last, found.wrong, expected, found.got, rule, diagnosis)


def _blank_report(
    lane: Lane, spec: Spec, question: Question, conventions: Conventions, shard: tuple[int, int]
) -> SweepReport:
    here, options = environment(), dict(question.options)
    swept = Swept(
        target=lane.target.name,
        library=lane.greeting.library,
        digest=lane.subject.digest(),
        profile=options.pop("profile"),
        cast=(question.source, question.target),
        options=options,
        judged_by=question.rules,
        dtypeproof=here["dtypeproof"],
        machine=here["machine"],
    )
    rules = {id_: spec.rules[id_] for id_ in question.rules.values()}
    return SweepReport(
        swept=swept,
        shard=shard,
        conventions=conventions.found,
        rules={id_: RuleText(rule.text, rule.source) for id_, rule in rules.items()},
        environment=here,
    )
