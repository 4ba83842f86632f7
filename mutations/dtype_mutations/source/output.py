"""Read what a user's test command printed: did the code compile, and did one test fail?

The command may be any runner's, or the user's own. A failure's message, or a line of source in a
traceback, can hold any words. So a line reports a test only if it starts with the name and the
verdict side by side. `usual` is always the lines of the unpatched copy, whose tests passed.
"""

import re
import signal
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from dtype_mutations.source.shell import Done

Fate = Literal["failed", "passed", "unknown"]

_NOT_COMPILED = [
    r":\d+:\d+: (fatal )?error: ",  # GCC and Clang. With no column, it may be a test that fails.
    r"\.(java|s|S):\d+: [Ee]rror: |\.cuh?\(\d+\): error",
    r"undefined reference to |ld returned \d+ exit|linker command failed",
    r"^error\[E\d+\]|^error: could not compile ",  # Rust
    r"\[(build|setup) failed\]$",  # Go
    r"\berror (TS|CS)\d+: |^Error compiling Cython file",
    r"^SyntaxError: (?!.*JSON)",
    r"Interrupted: \d+ errors? during collection|^ImportError: Failed to import test",
]

_GAP = r"""(?:[^\w"']|\d)"""  # punctuation or a count, but not the start of a quotation
_START = rf"^(\[gw\d+\]|\S+(?<!\.py):\d+: )?{_GAP}*"
# Each @ stands for a test's name.
_FAILED = [
    # "FAILED a.py::name", "--- FAIL: name", "[  FAILED  ] Suite.name"
    rf"{_START}((?i:fail|failed|failure)|ERROR){_GAP}+((?i:in|test) )?@",
    # "a.c:12:name:FAIL", "test name ... FAILED", "1/2 Test #1: name ....***Failed"
    rf"{_START}([Tt]est {_GAP}*)?@\W+(FAIL|FAILED|ERROR|SEGFAULT)\b",
    rf"{_START}([Tt]est {_GAP}*)?@\W+([Ff]ail(ed|ure)?|Exception|Subprocess aborted)\b(?! [a-z])",
    r"^_+ (ERROR at \w+ of )?@ _+$",  # pytest's heading of a failure
    r"^(FAIL|ERROR): \w+ \(@\)",  # unittest
    r"^not ok ([^#]* )?@",  # TAP, where all the description is the name
    r"^\S+ \S+:\d+: (\w+ )?@(\(.*\))?: Assertion .* failed",  # glibc's assert
    r"^Assertion failed: .*(, function @, file |: @: \d+\)$)",  # those of macOS and musl
    r"^\S+ error: Failure in TEST\(\w+, @\)",  # CppUTest
]
_ANY_NAME = r"[A-Za-z_]\S*"
_FAILURE_WORD = re.compile(r"(?i)fail|^not ok|^ERROR")
# A frame of a stack, as Python and the sanitizers print it.
_FRAME = r"^(File .*, line \d+,?|#\d+ 0x\w+) in @"
_PASSED = r"\b(OK|PASS|PASSED|Passed)\b|\b(ok|pass|passed)\b(?! [`a-z])"
# How a shell, make or cargo says that a signal ended a program.
_SIGNALLED = re.compile(
    r"(Segmentation fault|Aborted|Bus error|Floating point exception|Illegal instruction|Killed)"
    r"( \(core dumped\))?$|\(signal: \d+|\] Error 13\d$"
)


def compile_error(done: Done, usual: Collection[str]) -> str | None:
    """The first line that says that the code did not compile."""
    pattern = re.compile("|".join(_NOT_COMPILED))
    return next((line for line in done.lines if line not in usual and pattern.search(line)), None)


def fate_of(test: str, done: Done, usual: Collection[str]) -> Fate:
    """What became of one test, in a run that failed."""
    name = _with_its_place(re.escape(test))

    def naming(lines: Iterable[str]) -> list[str]:
        return [line for line in lines if test in line and re.search(name, line)]

    lines = list(_without_messages(done.lines))
    new_lines = [line for line in lines if line not in usual]
    if _any_match(_FAILED, name, naming(new_lines)):
        return "failed"
    if any(re.search(_PASSED, line.replace(test, "")) for line in naming(lines)):
        return "passed"

    # No line has its verdict. Either it passed in silence, or the run did not get that far.
    is_signalled = _is_signalled(done.status) or any(map(_SIGNALLED.search, new_lines))
    failures = filter(_FAILURE_WORD.search, new_lines)
    if not is_signalled and _any_match(_FAILED, _ANY_NAME, failures):
        was_left_out = naming(usual) and not naming(lines)
        return "unknown" if was_left_out else "passed"
    if _any_match([_FRAME], name, naming(new_lines)):
        return "failed"
    # Some runners announce each test. After a signal, the shell or make has the last word.
    announcements = [line for line in lines if line in usual or " ... " in line]
    last_lines = lines[-1:] + announcements[-1:] if is_signalled else lines[-1:]
    for line in naming(last_lines):
        start = line.partition(" ... ")[0]
        if any(whole.startswith(start) for whole in usual):
            return "failed"
    return "passed" if naming(announcements) else "unknown"


def _with_its_place(name: str) -> str:
    """A pattern for the name, after its file or suite, and before its methods or parameters."""
    before = r"(?<![\w-])(?:[^\s\[]*[.:/])?"
    method = r"(?:::|/|\.(?!(?:py|c|cc|cpp|rs|go|js|ts)\b))\w+"
    return rf"{before}{name}(?:{method})*(?:\[.*?\])?(?![\w\[-]|[./]\w)"


def _any_match(patterns: list[str], name: str, lines: Iterable[str]) -> bool:
    pattern = re.compile("|".join(patterns).replace("@", name))
    return any(map(pattern.search, lines))


def _is_signalled(status: int | None) -> bool:
    """A shell adds 128 to the signal that ended its command."""
    return status is not None and (status < 0 or 128 < status < 128 + signal.SIGSYS)


def _without_messages(lines: list[str]) -> Iterator[str]:
    """All but pytest's tracebacks, messages and captured output."""
    is_inside = False
    for line in lines:
        if re.fullmatch(r"=+ (FAILURES|ERRORS|short test summary info) =+", line):
            is_inside = True
        elif re.search(r"\d+ (failed|errors?)\b.* in [\d.]+s\b", line):
            is_inside = False
        if not is_inside or re.match(r"_{3,} |!{3,} |(FAILED|ERROR) \S+\.py\b", line):
            yield line
