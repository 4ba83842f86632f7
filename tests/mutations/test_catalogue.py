"""The listed mutants are many, distinct and killed, and between them they break every rule."""

from collections import defaultdict

import pytest

from dtype_conformance.planning.checks import case_check
from dtype_mutations.catalogue import load_catalogue, patched_sources
from dtype_mutations.runner import MutantHost, judged_cases
from dtype_spec.calls import Call
from dtype_spec.operations import AREA_OF, OPERATIONS

MUTANTS = load_catalogue()
AREAS = "size padding order offset sign bool rounding special format length copy quant dlpack"
AREAS += " block encode ggml axis view layout convert stochastic defined"
# The seven with which OnDeviceTraining's BOOL change was tested, and the cases for their tests.
BOOL_CHANGE = {
    "bool/set-bit-off-by-one": "bool/set-then-get",
    "bool/get-bit-off-by-one": "bool/set-then-get",
    "size/bool-floors": "size/bool1/n3",
    "size/sym-case-missing": "size/sym3/element-bits",
    "bool/fill-does-nothing": "bool/fill/n12",
    "copy/bool-case-missing": "copy/bool1/over-float32",
    "bool/set-byte-off-by-one": "bool/fill/n12",
}


def topic_of(case):
    """The cases of a million elements are put only to the mutant that needs them."""
    return case.rule if case.rule == "reference/long" else AREA_OF[case.steps[0].call.op]


@pytest.fixture(scope="module")
def wrong_answers(spec):
    """For each mutant, what it gets wrong in the cases on its killer's topic: (case, answer)."""
    steps_by_topic = defaultdict(list)
    for case_id in judged_cases(spec):
        check = case_check(spec, case_id)
        usual_options = spec.profiles[check.rule.profiles[0]].usual_options
        for step in check.steps():
            call = Call(step.call.op, usual_options(*step.call) | step.call.args)
            steps_by_topic[topic_of(spec.cases[case_id])].append((check, step._replace(call=call)))

    found = {}
    with MutantHost() as host:
        for name, mutant in MUTANTS.items():
            steps = steps_by_topic[topic_of(spec.cases[mutant.killer])]
            host.become(patched_sources(name, mutant))
            answers = list(host.ask([step.call for _, step in steps]))
            # An exception or a crash shows a broken patch, and not that a case has power.
            found[name] = frozenset(
                (check.id, f"{index} {answer.status} {as_text(step.call, answer)}")
                for index, ((check, step), answer) in enumerate(zip(steps, answers, strict=False))
                if answer.status in ("result", "refused")
                and check.expectation(step).wrong(answer).any()
            )
    return found


def as_text(call, answer):
    return answer.result and OPERATIONS[call.op].dump_result(answer.result, "wire")


def test_there_are_a_hundred_and_several_in_each_area():
    areas = [name.partition("/")[0] for name in MUTANTS]
    assert len(areas) >= 100
    assert [area for area in AREAS.split() if areas.count(area) < 5] == []


def test_the_mutants_of_the_bool_change_keep_their_killers():
    assert {name: MUTANTS[name].killer for name in BOOL_CHANGE} == BOOL_CHANGE


def test_each_is_killed_by_its_named_case(wrong_answers):
    assert [n for n, m in MUTANTS.items() if m.killer not in dict(wrong_answers[n])] == []


def test_no_two_give_the_same_answers(wrong_answers):
    alike = defaultdict(list)
    for name, answers in wrong_answers.items():
        alike[answers].append(name)
    assert [names for names in alike.values() if len(names) > 1] == []


def test_every_judged_rule_has_a_mutant_that_breaks_it(spec, wrong_answers):
    broken = {spec.cases[case].rule for answers in wrong_answers.values() for case, _ in answers}
    assert [name for name, rule in spec.rules.items() if not rule.open and name not in broken] == []


def test_each_has_its_own_words_for_a_diagnosis():
    assert len({mutant.fault for mutant in MUTANTS.values()}) == len(MUTANTS)
    for name, mutant in MUTANTS.items():
        assert mutant.fault[0].islower(), name
        assert mutant.fix.endswith("."), name
        assert not mutant.models or mutant.models.startswith("https://"), name
