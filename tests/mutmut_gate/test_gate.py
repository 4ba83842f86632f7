"""The gate's own logic. `nox -s mutmut` runs the gate itself."""

import ast
import json
import tomllib
from dataclasses import replace

import numpy as np
import pytest
from tools.mutmut_gate.__main__ import HERE, REFERENCE, all_modules
from tools.mutmut_gate.constants import changed_sources
from tools.mutmut_gate.refutation import behaviour
from tools.mutmut_gate.results import Key, Mutant, change, file_of, is_wording_only, read_mutants
from tools.mutmut_gate.trial import trials, worst_effect
from tools.mutmut_gate.verdict import load_equivalents, problems, table

import dtype_reference
from dtype_conformance.expectation import right_answer
from dtype_spec.calls import Answer, Call

GUARD = """\
def NAME(self, n):
    if n < 0:
        raise ValueError("negative")
    return n + 1
"""
KEY = Key("sizes", "natural", "return n [-+-]{+-+} 1")


def mutmut_files(folder, outcomes):
    """Write the files of a run in which each (old, new, exit code) was a mutant of one method."""
    sources = {"orig": GUARD}
    sources |= {number: GUARD.replace(old, new) for number, (old, new, _) in enumerate(outcomes)}
    lines, spans = ["class Box:"], {}
    for number, source in sources.items():
        name = f"xǁBoxǁgrow__mutmut_{number}"
        spans[name] = [len(lines) + 1, len(lines) + 4]
        lines += [f"    {line}" for line in source.replace("NAME", name).splitlines()]
    codes = {f"ref.box.xǁBoxǁgrow__mutmut_{n}": code for n, (*_, code) in enumerate(outcomes)}
    (folder / "box.py").write_text("\n".join(lines), "utf-8")
    (folder / "box.py.spans").write_text(json.dumps({"spans": spans}))
    (folder / "box.py.meta").write_text(json.dumps({"exit_code_by_key": codes}))
    return list(read_mutants(folder, "box"))


@pytest.mark.parametrize(
    ("exit_code", "status"),
    [
        (41, "wrong answer"),
        (42, "exception"),
        (43, "grid only"),
        (44, "refuted"),
        (-11, "exception"),
        (-24, "timed out"),
        (0, "survived"),
        (33, "not fuzzed"),
        *((code, "not judged") for code in (None, 1, 2, 3, 5, 35, -9)),
    ],
)
def test_only_a_failed_check_a_crash_or_a_hang_kills(tmp_path, exit_code, status):
    key = Key("box", "Box.grow", "return n + [-1-]{+2+}")
    assert mutmut_files(tmp_path, [("+ 1", "+ 2", exit_code)]) == [Mutant(key, status)]


def test_a_surviving_message_is_counted_apart_but_its_condition_is_not(tmp_path):
    mutants = mutmut_files(tmp_path, [('"negative"', "None", 0), ("n < 0", "n <= 0", 0)])
    assert [mutant.status for mutant in mutants] == ["wording only", "survived"]


def test_another_kind_of_error_is_not_wording():
    assert not is_wording_only(GUARD, GUARD.replace("ValueError", "TypeError"))


def test_a_key_survives_edits_to_other_lines():
    edited = GUARD.replace("    if n", "    n = int(n)\n    if n")
    assert {change(text, text.replace("+ 1", "- 1")) for text in (GUARD, edited)} == {KEY.change}


def test_a_survivor_needs_an_entry_with_a_reason():
    survivor = [Mutant(KEY, "survived")]
    assert problems(survivor, {KEY: "n is never read"}) == []
    for listed in {}, {KEY: " "}, {KEY._replace(function="other"): "n is never read"}:
        assert "These survive" in problems(survivor, listed)[0]


@pytest.mark.parametrize("status", ["wrong answer", "exception", "wording only"])
def test_a_stale_entry_fails(status):
    assert problems([Mutant(KEY, status)], {}) == []
    [problem] = problems([Mutant(KEY, status)], {KEY: "it once survived"})
    assert "stale" in problem


def test_a_slow_equivalent_may_time_out():
    assert problems([Mutant(KEY, "timed out")], {KEY: "it is only slower"}) == []
    assert problems([Mutant(KEY, "timed out")], {}) == []


def test_no_verdict_and_no_mutant_fail():
    assert "no verdict" in problems([Mutant(KEY, "not judged")], {})[0]
    assert problems([], {}) == ["mutmut made no mutant."]


@pytest.mark.parametrize("text", ['a("b")', "a('b')"])
def test_a_survivor_is_printed_as_its_entry(text):
    [problem] = problems([Mutant(Key("box", "Box.grow", text), "survived")], {})
    assert tomllib.loads(problem.partition("\n")[2]) == {"Box.grow": {text: ""}}


def test_the_list_of_a_removed_module_is_read_by_a_whole_run_only(write):
    folder = write("gone.toml", "[f]\n'x' = 'why'").parent
    assert load_equivalents(folder, ["*"]) == {Key("gone", "f", "x"): "why"}
    assert load_equivalents(folder, ["sizes"]) == {}


def test_the_figures_add_up():
    statuses = ["wrong answer"] * 2 + [
        "exception",
        "timed out",
        "wording only",
        "survived",
        "not judged",
    ]
    mutants = [Mutant(KEY._replace(change=str(n)), status) for n, status in enumerate(statuses)]
    figures = table([*mutants, Mutant(KEY, "survived")], {KEY: "why"})
    assert figures.endswith("| all | 8 | 2 | 1 | 0 | 1 | 1 | 1 | 2 |")


def right(calls):
    return [right_answer(call) for call in calls]


@pytest.fixture(scope="module")
def few_trials(spec):
    cases = {name: spec.cases[name] for name in ("size/bool1/n3", "padding/int4/n1")}
    points = {"size/int4/counts": spec.grid_points["size/int4/counts"]}
    return list(trials(replace(spec, cases=cases, grid_points=points), right))


def test_an_open_rule_cannot_kill(few_trials):
    assert [trial.check.id for trial in few_trials] == ["size/bool1/n3", "size/int4/counts"]


def test_a_trial_fails_only_what_the_judge_would(few_trials):
    def always(answer):
        return lambda calls: [answer] * len(calls)

    for trial in few_trials:
        assert not trial.effect_of(right)
        assert not trial.effect_of(always(Answer("unsupported", {})))
        assert trial.effect_of(always(Answer("result", {"bytes": 0}))) == "wrong answer"
        assert trial.effect_of(always(Answer("refused", {}))) == "exception"


@pytest.mark.parametrize("status", ["grid only", "refuted", "not fuzzed"])
def test_no_list_excuses_what_needs_a_case(status):
    assert problems([Mutant(KEY, status)], {})
    assert problems([Mutant(KEY, status)], {KEY: "it seems to be equivalent"})


def test_each_number_of_a_codebook_is_changed():
    changed = [each for each in changed_sources("formats.blocks") if each.table == "_NORMAL_FLOAT"]
    assert len({each.source for each in changed}) == 16


def test_the_fuzzed_comparison_sees_what_the_judge_would_not(monkeypatch):
    call = Call("pack", {"dtype": "int4", "values": np.array([1, -1])})
    before, pack = behaviour(call), dtype_reference.pack
    monkeypatch.setattr(dtype_reference, "pack", lambda dtype, values: pack(dtype, values.ravel()))
    assert behaviour(call) != before


def test_the_lists_are_of_modules_that_exist():
    modules = {
        key.module.removesuffix("-tables") for key in load_equivalents(HERE / "equivalents", ["*"])
    }
    assert modules <= set(all_modules())


@pytest.mark.parametrize("path", sorted(REFERENCE.rglob("*.py")), ids=lambda path: path.stem)
def test_no_code_of_the_reference_is_hidden_from_mutmut(path):
    source = path.read_text("utf-8")
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    if functions:
        assert path in {REFERENCE / file_of(module) for module in all_modules()}
    assert "no mutate" not in source
    assert [function.name for function in functions if function.decorator_list] == []


def _breaks_the_judge():
    raise ValueError("the answer has the wrong width")


@pytest.mark.parametrize("effect", ["wrong answer", "exception"])
def test_a_kill_stands_whether_the_judge_breaks_before_it_or_after(effect):
    attempts = [_breaks_the_judge, lambda: effect]
    assert worst_effect(attempts) == worst_effect(attempts[::-1]) == effect


def test_a_broken_judge_is_no_kill():
    with pytest.raises(ValueError, match="wrong width"):
        worst_effect([lambda: None, _breaks_the_judge])
