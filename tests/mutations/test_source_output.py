"""What `mutate --source` reads from the output of a user's tests."""

import pytest

from dtype_mutations.source.output import compile_error, fate_of
from dtype_mutations.source.shell import Done


def fate(output, status=1, usual=""):
    return fate_of("test_three", Done(status, output.split("\n"), 0), set(usual.split("\n")))


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_a.py::Sizes::test_three[a b] - assert 0 == 1",
        "[gw0] [ 50%] FAILED tests/test_a.py::test_three",
        "tests/test_a.py::test_three FAILED    [ 50%]",
        "ERROR tests/test_a.py::test_three - KeyError",
        "______ Sizes.test_three ______",
        "FAIL: test_three (test_a.Sizes.test_three)",
        "ERROR: test_three (test_a.Sizes.test_three)",
        "test/sizes.c:12:test_three:FAIL: Expected 1 Was 0",
        "1/2 Test #1: test_three .......***Failed    0.00 sec",
        "1/2 Test #1: test_three .......***Exception: SegFault  0.00 sec",
        "1 - test_three (Subprocess aborted)",
        "[  FAILED  ] Sizes.test_three (0 ms)",
        "[  FAILED  ] Widths/Sizes.test_three/0, where GetParam() = 3",
        "test tests::test_three ... FAILED",
        "--- FAIL: test_three (0.00s)",
        "not ok 3 - sizes test_three",
        "t: t.c:5: test_three: Assertion `nbytes(3) == 1' failed.",
        "t: t.cpp:5: void test_three(): Assertion `nbytes(3) == 1' failed.",
        "Assertion failed: (nbytes(3) == 1), function test_three, file t.c, line 5.",
        "t.cpp:5: error: Failure in TEST(Sizes, test_three)",
        "FAILED test_three, call 1: it should be 1",
        "[FAIL] test_three",
        "t.c:5: FAIL test_three",
        "Test test_three failed!",
        "test_three: FAILED at line 5",
    ],
)
def test_a_line_that_reports_the_failure(line):
    assert fate(f"{line}\nFAIL test_eight") == "failed"
    assert fate(f"{line}\nFAIL test_eight".replace("three", "three_more")) == "passed"


@pytest.mark.parametrize(
    "line",
    [
        "E   Failed: a whole byte, unlike test_three",
        "E   Failed: test_three has less",
        "/p/test_a.py:4: Failed: test_three has less",
        'if nbytes(8) != 1: pytest.fail("unlike test_three")',
        'fail("test_three has less")',
        '"test_three failed",',
        "FAILED test_a.py::test_eight - Failed: test_three",
        "FAILED test_a.py::test_eight[test_three]",
        "FAILED test_three.py::test_eight",
        "FAILED test_three/test_a.py::test_eight",
        "AssertionError: 2 != 1 : test_three failed",
        "test_three.c:12:test_eight:FAIL",
        "sizes.c:12:test_eight:FAIL: unlike test_three",
        "t: t.c:5: test_eight: Assertion `test_three' failed.",
        "not ok 3 - test_eight # unlike test_three",
        "test_three passed, test_eight failed",
        "test_three: 0 failed",
        "test_a.py::test_three XFAIL",
        "= FAILURES =\nFAIL test_three\n1 failed in 0.1s",
    ],
)
def test_a_line_that_only_mentions_the_test(line):
    assert fate(f"{line}\nFAIL test_eight") == "passed"


ANNOUNCED = "running test_one\nrunning test_three\nrunning test_eight"
REPORTED = "PASS test_one\nPASS test_three\nPASS test_eight"


@pytest.mark.parametrize(
    ("output", "status", "usual", "expected"),
    [
        ("running test_one\nrunning test_three", 1, ANNOUNCED, "failed"),
        ("running test_three\nmake: *** [test] Segmentation fault", 2, ANNOUNCED, "failed"),
        ("test test_three ... Aborted", 134, "test test_three ... ok", "failed"),
        ('File "t.py", line 4, in test_three\nAssertionError', 1, "", "failed"),
        ("#1 0x5581 in test_three t.c:5\nABORTING", 1, "", "failed"),
        (ANNOUNCED, -11, ANNOUNCED, "passed"),
        ("PASS test_one\nPASS test_three", -11, REPORTED, "passed"),
        ("FAIL test_one\nrunning test_three\n1 failed", 1, "running test_three", "passed"),
        ("running test_one", -11, ANNOUNCED, "unknown"),
        ("PASS test_one", -11, REPORTED, "unknown"),  # what was still in a buffer is lost
        ("FAIL test_one", 1, REPORTED, "unknown"),  # it stopped at the first failure
        ("FAIL test_one\nSegmentation fault", 139, "", "unknown"),
        ("", 1, "", "unknown"),
    ],
)
def test_a_run_that_ends_without_a_verdict_on_the_test(output, status, usual, expected):
    assert fate(output, status, usual) == expected


@pytest.mark.parametrize(
    ("line", "is_compile_error"),
    [
        ("t.c:2:29: error: 'nn' undeclared", True),
        ("t.c:(.text+0x9): undefined reference to `nn'", True),
        ("error[E0425]: cannot find value `nn` in this scope", True),
        ("FAIL\texample/masks [build failed]", True),
        ("!!!!! Interrupted: 1 error during collection !!!!!", True),
        ("t.c:2:29: runtime error: signed integer overflow", False),
        ("t.cpp:5: error: Failure in TEST(Sizes, three)", False),
        ("error: test failed, to rerun pass `--lib`", False),
        ("SyntaxError: Unexpected end of JSON input", False),
    ],
)
def test_a_compiler_is_told_from_a_test(line, is_compile_error):
    done = Done(1, [line], 0)
    assert compile_error(done, ()) == (line if is_compile_error else None)
    assert compile_error(done, [line]) is None
