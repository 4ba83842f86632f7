import pytest

from dtype_mutations.catalogue import Mutant, Patch, load_catalogue
from dtype_mutations.runner import MAX_LOST_PROCESSES, judged_cases, run_mutants
from dtype_spec.errors import NoVerdictError
from dtype_spec.loader import load_spec

KILLER = "size/bool1/n3"
HEAD = "def whole_bytes(bits: int) -> int:\n"


def planted(statement, killer=KILLER):
    """A mutant that runs this statement whenever it counts bytes."""
    return Mutant(
        "is faulty", [Patch("storage/sizes.py", HEAD, f"{HEAD}    {statement}\n")], killer
    )


FLOORS = planted("return bits // 8")


@pytest.mark.parametrize(
    ("mutants", "message"),
    [
        ({}, "no mutant"),
        (
            {"a/b": Mutant("", [Patch("storage/sizes.py", "no such text", "")], KILLER)},
            "a/b.* 0 times",
        ),
        ({"a/b": Mutant("", [Patch("storage/sizes.py", "def ", "")], KILLER)}, "exactly once"),
        ({"a/b": Mutant("", [Patch("absent.py", "def ", "")], KILLER)}, "absent.py 0 times"),
        ({"a/b": planted("return (")}, "a/b.*did not load.*SyntaxError"),
        ({"a/b": planted("pass\nimport absent\ndef rest():")}, "a/b.*ModuleNotFoundError"),
    ],
)
def test_a_broken_catalogue_is_an_error_and_no_kill(spec, mutants, message):
    with pytest.raises(NoVerdictError, match=message):
        run_mutants(spec, mutants)


def test_a_case_that_the_reference_fails_is_an_error(write):
    path = write(
        "mine.toml",
        """
        version = 1
        [case.wrong]
        rule = "size/dense"
        calls = [{ op = "nbytes", dtype = "bool1", count = 3, expect = 7 }]
        """,
    )
    message = "mine.toml: the unmutated reference does not pass wrong.*expects 7, not 1"
    with pytest.raises(NoVerdictError, match=message):
        run_mutants(load_spec([path]), {"a/b": planted("pass", killer="wrong")})
    with pytest.raises(NoVerdictError, match=message):
        run_mutants(load_spec([path], builtin=False), {"a/b": FLOORS}, ["wrong"], True)


def test_only_a_wrong_answer_or_refusal_kills_and_nothing_stops_the_run(spec):
    mutants = {
        "a/loops": planted("while True: pass"),
        "a/dies": planted("import os; os._exit(9)"),
        "a/raises": planted("raise KeyError"),
        "a/unsupported": planted("raise NotImplementedError"),
        "a/harmless": planted("pass"),
        "b/refuses": planted("raise ValueError"),
        "b/floors": FLOORS,
    }
    report = run_mutants(spec, mutants, timeout=1.5)
    assert [(m.status, m.killed_by) for m in report.mutants] == [
        ("timeout", []),
        ("crashed", []),
        ("crashed", []),
        ("survived", []),
        ("survived", []),
        ("killed", [KILLER]),
        ("killed", [KILLER]),
    ]
    assert report.areas["a"] == {"killed": 0, "survived": 2, "crashed": 2, "timeout": 1}


def test_the_matrix_finds_every_killer_but_the_named_one_decides(spec):
    cases = [case for case in judged_cases(spec) if case.startswith("size/")]
    mutants = {
        "a/floors": FLOORS,
        "a/misnamed": planted("return bits // 8", killer="size/sym3/element-bits"),
        "a/dies": planted("import os; os._exit(9)"),
    }
    floors, misnamed, dies = run_mutants(spec, mutants, cases).mutants
    assert floors.killed_by[0] == KILLER
    assert 1 < len(floors.killed_by) < len(cases)
    assert (misnamed.status, set(misnamed.killed_by)) == ("survived", set(floors.killed_by))
    assert dies.status == "crashed"
    assert "cases were given up on" in dies.detail
    assert len(cases) > MAX_LOST_PROCESSES


def test_a_mutant_depends_on_a_case_that_alone_kills_it(spec):
    cases = [KILLER, "size/sym3/element-bits"]
    report = run_mutants(spec, {"a/floors": FLOORS}, cases)
    assert [mutant.id for mutant in report.killed_by_one_case] == ["a/floors"]
    assert [len(killed) for killed in report.kills.values()] == [1, 0]


def test_the_reference_passes_every_case_that_the_matrix_puts(spec):
    (harmless,) = run_mutants(spec, {"a/b": planted("pass")}, judged_cases(spec)).mutants
    assert (harmless.status, harmless.killed_by) == ("survived", [])


def test_a_mutant_listed_twice_is_an_error(write, tmp_path):
    for name in "ab":
        write(
            f"{name}.toml",
            'x = { fault = "f", killer = "k", patch = [{ file = "", old = "a", new = "" }] }',
        )
    with pytest.raises(NoVerdictError, match="listed twice"):
        load_catalogue(tmp_path)
