"""The whole path of a check: plan, ask, judge, find and report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property

from dtype_conformance.expectation import Expectation, Observation
from dtype_conformance.finding.finding import Finding
from dtype_conformance.finding.findings import findings_of
from dtype_conformance.finding.grouping import Cause, with_the_rest_by_rule
from dtype_conformance.finding.reproduction.trials import Failure, Shown, Trials
from dtype_conformance.finding.shrinking import cut_down
from dtype_conformance.judging.baseline import Baseline
from dtype_conformance.judging.result import Result
from dtype_conformance.judging.verdicts import Outcome, judge, observe
from dtype_conformance.planning.checks import (
    Check,
    case_check,
    require_matches,
    required_ids,
    select_checks,
)
from dtype_conformance.planning.missing_shapes import in_missing_shapes
from dtype_conformance.planning.options import Options
from dtype_conformance.planning.patterns import Patterns, listed
from dtype_conformance.reports.gaps import unchecked_dtypes, wholly_declined
from dtype_conformance.reports.report import Report, environment, summarize
from dtype_conformance.reports.run import Diagnosis, RuleText
from dtype_conformance.reports.unasked import unasked_dtypes
from dtype_conformance.targets.asking import Asker, GivenUpError
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.worker import keep_freed_memory
from dtype_spec.calls import Step
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import find_profile
from dtype_spec.model import Spec
from dtype_spec.operations import AREA_OF, OPERATIONS
from dtype_spec.profiles import Profile

Diagnose = Callable[["Session", list[Outcome]], list[Cause]]
Progress = Callable[[list[Check]], Iterable[Check]]


class Session:
    """A loaded target, with its profile and its settled conventions."""

    def __init__(
        self,
        implementation: Implementation,
        spec: Spec,
        profile_name: str | None = None,
        baseline: Baseline | None = None,
        required: Patterns = None,
    ) -> None:
        if profile_name == "":
            raise NoVerdictError("the profile's name is empty. Is it a variable that is not set?")
        spec.definitions.use()
        keep_freed_memory()
        self.implementation, self.spec = implementation, spec
        self.baseline, self.required = baseline, listed(required)
        self._profile_name = profile_name
        self.asker = Asker(implementation)
        # What a diagnosis starts here is ended once its causes have become findings.
        self.until_findings = ExitStack()
        self._declined: set[object] = set()
        self._must_be_judged: set[str] = set()
        self._verdicts: dict[str, str] = {}

    @cached_property
    def profile(self) -> Profile:
        greeting = self.implementation.greeting
        profile = find_profile(self.spec, self._profile_name or greeting.profile or "standard")
        if self.baseline:
            self.baseline.require_profile(profile.name)
        return profile.with_requests(greeting.dtypes, self.spec.rules)

    @cached_property
    def options(self) -> Options:
        return Options(self.profile, self.implementation, self.asker)

    def checks(self, patterns: Patterns = None) -> list[Check]:
        """The checks that match, and the required ones even if they do not."""
        wanted = [*listed(patterns), *self.required] if patterns else None
        # Planning overlaps with the library's import, which may yet name another profile.
        likely = find_profile(self.spec, self._profile_name or "standard")
        spec = self.spec.with_points(wanted or ())
        checks = select_checks(spec, likely, wanted)
        if self.profile is not likely:
            checks = select_checks(spec, self.profile, wanted)
        require_matches(
            self.spec, self.profile, checks, {"-k": patterns, "--require": self.required}
        )
        self._must_be_judged = required_ids(self.profile, checks, self.required)
        return checks

    def in_missing_shapes(self, checks: list[Check]) -> list[Check]:
        """Further checks, which follow from what it declines of these."""

        def verdict_of(check: Check) -> str:
            if check.id not in self._verdicts and not self.asker.why_given_up(check.ops):
                self._verdicts[check.id] = self.run(check).result.verdict
            return self._verdicts.get(check.id, "crashed")

        return list(in_missing_shapes(self.spec, self.profile, checks, verdict_of))

    def run(self, check: Check) -> Outcome:
        seen, gaps = self.observe(check)
        outcome = judge(check, seen, gaps, self.profile.judges(check.rule_id))
        if check.point and not seen:
            outcome.result.is_spared = self.options.support.has_spared(check.point)
        if check.shape and outcome.observations:
            # A few large calls would fill the memory, and each would slow the diagnosis.
            return outcome._replace(observations=cut_down(check, seen, self._rerun))
        return outcome

    def observe(self, check: Check) -> tuple[list[Observation], list[str]]:
        """Each step that is answered, and why any other is not."""
        steps, gaps = self.options.plan(check)
        is_judged = self.profile.judges(check.rule_id)
        unsteady = self.options.take_unsteady()
        if not steps:
            return [], gaps
        expectations = {id(step): check.expectation(step) for step in steps}

        def work_out_answers(asked: Sequence[Step]) -> None:
            if is_judged and (check.ops, check.dtypes) not in self._declined:
                for step in asked:
                    expectations[id(step)].work_out()

        answered, declined = self.asker.ask(steps, check.is_grid, meanwhile=work_out_answers)
        if declined:
            self._declined.add((check.ops, check.dtypes))
        # A step whose pieces fared differently has come back as several new ones.
        pairs = [(expectations.get(id(s)) or check.expectation(s), a) for s, a in answered]
        pairs += [(Expectation(step), answer) for step, answer in unsteady]
        seen = []
        for right, answer in pairs:
            one = observe(right, answer, is_judged)
            may_be_a_choice = check.control and one.wrong.any()
            if may_be_a_choice and (why := check.why_not_owed(one.step, answer, self.asker.probe)):
                gaps.append(why)
            else:
                seen.append(one)
        return seen, gaps + declined

    def _rerun(self, check: Check, step: Step) -> Observation | None:
        with self._never_costing_the_verdict("an example was not made smaller"):
            if not self.asker.why_given_up(check.ops):
                seen, _ = self.observe(check.with_steps([step]))
                return next((one for one in seen if one.wrong.any()), None)
        return None

    def attempt(self, check: Check) -> Outcome:
        """Run a check and hold it to the baseline, unless the implementation has been given up."""
        self.asker.require_alive(check.ops)
        outcome = self.run(check)
        self._verdicts[check.id] = outcome.result.verdict
        if outcome.result.is_failure:
            self.implementation.expect_restarts()
        else:
            self.asker.require_alive(check.ops)
        if self.baseline:
            self.baseline.mark(outcome.result)
        if check.id in self._must_be_judged:
            outcome.result.unmet = outcome.result.why_not_judged
        return outcome

    def report(
        self,
        patterns: Patterns = None,
        diagnose: Diagnose | None = None,
        progress: Progress = iter,
    ) -> Report:
        checks = self.checks(patterns)
        outcomes, given_up = [], {}
        for check in self._in_turn(checks, progress):
            try:
                outcomes.append(self.attempt(check))
            except GivenUpError as reason:
                given_up[check.id] = f"some checks were not run, as {reason}"
        results = [outcome.result for outcome in outcomes]
        conventions = dict(sorted(self.options.found.items()))
        stricter = list(self._stricter_profiles(results))
        # The verdicts stand. A diagnosis may ask the implementation more, and cannot change them.
        findings = self.findings(outcomes, self.causes(outcomes, diagnose))
        return Report(
            target=self.implementation.name,
            library=self.implementation.greeting.library,
            profile=self.profile.name,
            environment=environment(),
            summary=summarize(results),
            findings=findings,
            conventions=conventions,
            declined=wholly_declined(self.asker.declined, results),
            notes=[
                *self.notes(None if patterns else checks),
                *unchecked_dtypes(self.spec, [] if patterns else results),
                *unasked_dtypes(self.spec, self.profile, patterns, results),
                *stricter,
                *dict.fromkeys(given_up.values()),
            ],
            not_run=list(given_up),
            diagnoses=[
                Diagnosis(f"{f.title}. {f.description or f.fix}", f.checks) for f in findings
            ],
            rules={c.rule_id: RuleText(c.rule.text, c.rule.source) for c, _, _ in outcomes},
            results=results,
        )

    def _in_turn(self, checks: list[Check], progress: Progress) -> Iterator[Check]:
        previous = None
        for check in progress(checks):
            # The grids come area by area, and the pools of inputs of one are no use to the next.
            area = AREA_OF[check.ops[0]] if check.is_grid else None
            if area != previous:
                self.spec.definitions.results.clear()
            previous = area
            yield check
        yield from self.in_missing_shapes(checks)

    def causes(self, outcomes: list[Outcome], diagnose: Diagnose | None) -> list[Cause]:
        causes = []
        if diagnose and any(outcome.result.is_failure for outcome in outcomes):
            with self._never_costing_the_verdict("the failures were not diagnosed"):
                causes = diagnose(self, outcomes)
        return with_the_rest_by_rule(causes, outcomes)

    def findings(
        self, outcomes: list[Outcome], causes: list[Cause], reproduces: bool = True
    ) -> list[Finding]:
        """To try their reproductions, the implementation is restarted."""
        trials = Trials(self.implementation, self._rerun)

        def reproduce(failure: Failure) -> Shown:
            if reproduces and not self.asker.failed_restart:
                with self._never_costing_the_verdict("a reproduction was not written"):
                    return trials.show(failure)
            return Shown(failure.small)

        with self.until_findings:
            return findings_of(outcomes, causes, self._rerun, reproduce)

    @contextmanager
    def _never_costing_the_verdict(self, loss: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.implementation.notes[loss] = f"{loss}: {error!r}"

    def _stricter_profiles(self, results: list[Result]) -> Iterator[str]:
        """Name a profile that fails an answer which this one leaves open."""
        for rule_id in dict.fromkeys(r.rule for r in results if r.verdict == "unspecified"):
            for case_id in self.spec.rules[rule_id].stricter:
                check = case_check(self.spec, case_id)
                judging = (p for p in self.spec.profiles.values() if p.judges(check.rule_id))
                if not (profile := next(judging, None)) or self.asker.why_given_up(check.ops):
                    continue
                if Session(self.implementation, self.spec, profile.name).run(check).observations:
                    yield f"{rule_id} is open here, but profile {profile.name} fails {case_id}"

    def notes(self, all_checks: list[Check] | None = None) -> list[str]:
        """Remarks that do not bear on a verdict. Some need all the checks of the profile."""
        notes = list(self.implementation.notes.values())
        if all_checks is not None:
            called = {op for check in all_checks for op in check.ops}
            offered = self.implementation.greeting.operations
            if idle := ", ".join(f"`{op}`" for op in OPERATIONS if op in offered.keys() - called):
                notes.append(
                    f"never called, as profile {self.profile.name} has no check of it: {idle}"
                )
        if self.baseline:
            ids = [check.id for check in all_checks or ()]
            with_shapes = self.spec.with_points([*self.baseline.known, *self.baseline.passing])
            on_demand = with_shapes.grid_points.keys() - self.spec.grid_points.keys()
            notes += self.baseline.notes([*ids, *on_demand] if ids else [])
        return notes
