"""A whole sweep: what to ask, what is found so far, and the report of them."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from dtype_conformance.areas.casts.coverage import coverage
from dtype_conformance.areas.casts.input_kinds import KINDS
from dtype_conformance.finding.finding import Finding
from dtype_conformance.reports.report import environment
from dtype_conformance.reports.run import RuleText
from dtype_conformance.session import Session
from dtype_conformance.sweep.loaded import require_same_code, target_digest
from dtype_conformance.sweep.process import Crash, SweepProcess, Update
from dtype_conformance.sweep.question import Options, Question
from dtype_conformance.sweep.report import Range, SweepReport, Swept, difference, read_report
from dtype_conformance.sweep.tally import Span, Tally, WrongRange, missing, size
from dtype_conformance.targets.target import Target
from dtype_spec.calls import Call
from dtype_spec.defined import definitions_of
from dtype_spec.errors import NoVerdictError

# Sweeps these spans, on this machine or on a cluster.
SpanSweeper = Callable[[Question, Sequence[Span]], Generator[Update, None, None]]


class Sweep:
    def __init__(
        self, session: Session, cast: tuple[str, str], asked: Options, shard: tuple[int, int]
    ) -> None:
        """Settle what the session's cast is held to. `asked` has the options that the user set."""
        source, target = cast
        process, spec, profile = session.implementation, session.spec, session.profile
        assert isinstance(process, SweepProcess)
        name, offered = process.name, process.greeting.operations
        if "cast" not in offered:
            raise NoVerdictError(f"{name} has no `cast` to sweep")
        wanted = Call("cast", {"source": source, "target": target} | asked)
        call, settled = session.options.complete(wanted), session.options.settled(wanted)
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
            rules={kind: covers[kind].rule for kind in KINDS if kind in covers},
            either={kind: list(cover.either) for kind, cover in covers.items() if cover.either},
            defined=definitions_of(cast),
        )
        self._is_program = process.target.kind == "command"
        self.tally = Tally()
        self.crash: Crash | None = None
        self._blank = _blank_report(session, process.target, self.question, shard)
        self.scope = self._blank.scope

    def resume(self, path: Path) -> str:
        """Take over what a report holds, if it can be trusted. Returns a note on what was done."""
        saved = read_report(path)
        why = difference(saved.swept, self._blank.swept)
        if not why and saved.shard != self._blank.shard:
            why = "it is of shard {}/{}".format(*saved.shard)
        if why:
            raise NoVerdictError(f"cannot resume {path}, which is of another sweep: {why}")
        # A library shows what it loads only as it answers, so some inputs must be left to ask.
        if not saved.gaps:
            return f"{path} is finished and the library may have changed, so it is swept afresh"
        if not saved.loaded and not self._is_program:
            return f"{path} does not say what code answered, so it is swept afresh"
        self.tally = saved.tally
        return f"{size(saved.covered):,} inputs are taken from {path}, and not asked again"

    def run(self, sweep_spans: SpanSweeper, on_progress: Callable[[], object]) -> None:
        """Sweep what is not yet covered, up to the first crash."""
        if not (spans := missing(self.scope, self.tally.covered)):
            return
        with closing(sweep_spans(self.question, spans)) as updates:
            for update in updates:
                if isinstance(update, Crash):
                    self.crash = update
                    return
                require_same_code(self.tally.loaded, update.loaded, "since the sweep began")
                self.tally += update
                on_progress()

    def report(
        self, findings: Sequence[Finding] = (), diagnoses: Sequence[str] = ()
    ) -> SweepReport:
        """`diagnoses` has one for each of the tally's ranges, or none."""
        texts = diagnoses or [""] * len(self.tally.ranges)
        ranges = list(map(self._range, self.tally.ranges, texts))
        return self._blank.having(self.tally, ranges, self.crash, list(findings))

    def _range(self, found: WrongRange, diagnosis: str) -> Range:
        first = np.array([found.first])
        expected = int(self.question.expectation(first).result["codes"][0])
        rule = self.question.rules[KINDS[self.question.kinds(first)[0]]]
        return Range(found.first, found.last, found.wrong, expected, found.got, rule, diagnosis)


def _blank_report(
    session: Session, target: Target, question: Question, shard: tuple[int, int]
) -> SweepReport:
    here, options = environment(), dict(question.options)
    swept = Swept(
        target=target.name,
        library=session.implementation.greeting.library,
        digest=target_digest(target),
        profile=options.pop("profile"),
        cast=(question.source, question.target),
        options=options,
        judged_by=question.rules,
        dtypeproof=here["dtypeproof"],
        machine=here["machine"],
        defined=question.defined,
    )
    rules = {id_: session.spec.rules[id_] for id_ in question.rules.values()}
    return SweepReport(
        swept=swept,
        shard=shard,
        conventions=session.options.found,
        rules={id_: RuleText(rule.text, rule.source) for id_, rule in rules.items()},
        environment=here,
    )
