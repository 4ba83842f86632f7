"""Fill in the options that a call leaves out, from the profile and from what the library does."""

from dtype_conformance.planning.checks import Check
from dtype_conformance.planning.conventions import Prober
from dtype_conformance.planning.support import Support
from dtype_conformance.targets.asking import Asker
from dtype_conformance.targets.implementation import Implementation
from dtype_spec.calls import Answer, Call, Step, Values
from dtype_spec.operations import OPERATIONS
from dtype_spec.profiles import Profile

_UNNAMED = "`{}` does not name the option that this check sets"


class Options:
    def __init__(self, profile: Profile, implementation: Implementation, asker: Asker) -> None:
        self._profile = profile
        self._offered = implementation.greeting.operations  # with the options that each names
        self._prober = Prober(profile, self._offered, asker.probe)
        self.support = Support(profile, implementation, asker)
        self._usual: dict[object, Values] = {}
        self.found = self._prober.found

    def plan(self, check: Check) -> tuple[list[Step], list[str]]:
        """The steps that can be expressed, with every option set, and why any other cannot."""
        gaps = [f"there is no `{op}`" for op in check.ops if op not in self._offered]
        if len(gaps) == len(check.ops):
            return [], gaps
        if check.point and (reason := self.support.why_not_asked(check.point)):
            return [], [reason]
        if check.point and not self.complete(Call(check.ops[0], check.point.args)):
            return [], [_UNNAMED.format(check.ops[0])]
        steps = []
        for step in check.steps():
            if call := self.complete(step.call):
                steps.append(step if call is step.call else step._replace(call=call))
            else:
                gaps.append(_UNNAMED.format(step.call.op))
        return steps, gaps

    def take_unsteady(self) -> list[tuple[Step, Answer]]:
        """The answers that planning met, and that the check's own calls may not meet again."""
        unsteady, self.support.unsteady = self.support.unsteady, []
        return [(Step(self.complete(call) or call), answer) for call, answer in unsteady]

    def complete(self, call: Call) -> Call | None:
        """The call with every option set, or None if the implementation cannot express it."""
        if call.op not in self._offered:
            return None
        if not (OPERATIONS[call.op].options or OPERATIONS[call.op].conventions):
            self.settled(call)  # there is no choice to find, but there may be something to measure
            return call
        key = call.op, OPERATIONS[call.op].dtypes(call.args)
        if key not in self._usual:
            self._usual[key] = self._profile.usual_options(*call) | self.settled(call)
        usual = self._usual[key]
        for option, default in usual.items():
            if call.args.get(option, default) != default and option not in self._offered[call.op]:
                return None
        return Call(call.op, usual | call.args)

    def settled(self, call: Call) -> Values:
        """The conventions that a call with these dtypes is held to, when it names none."""
        return self._prober.settled(call.op, OPERATIONS[call.op].dtypes(call.args))
