"""Read what mutmut did from its files. Its own exit status is 0 whatever survives."""

import ast
import json
import re
import signal
from collections.abc import Iterator
from itertools import takewhile
from operator import eq
from pathlib import Path
from textwrap import dedent
from typing import Literal, NamedTuple

# Where the reference is staged: mutmut wants a file's path to equal its import path.
PACKAGE = "src/dtype_reference"

Status = Literal[
    "wrong answer",  # to a literal case
    "exception",  # on a literal case, and no wrong answer to any
    "grid only",
    "refuted",  # no check tells it from the reference, but a fuzzed input does
    "not fuzzed",
    "timed out",
    "wording only",
    "survived",
    "not judged",
]

# How the one test tells what became of a mutant. mutmut gives these statuses no meaning.
EXIT_STATUSES: dict[Status, int] = {
    "wrong answer": 41,
    "exception": 42,
    "grid only": 43,
    "refuted": 44,
    "not fuzzed": 45,
    "survived": 0,
}
_STATUSES: dict[int | None, Status] = {
    **{code: status for status, code in EXIT_STATUSES.items()},
    -signal.SIGSEGV: "exception",
    -signal.SIGABRT: "exception",
    -signal.SIGBUS: "exception",
    -signal.SIGXCPU: "timed out",
    33: "not fuzzed",  # nothing reaches its function
}


class Key(NamedTuple):
    """Names a mutant by its text, as mutmut's numbers shift with every edit."""

    module: str
    function: str
    change: str


class Mutant(NamedTuple):
    key: Key
    status: Status


def file_of(module: str) -> str:
    """Of a module such as "casts.rounding", its path in the package."""
    return module.replace(".", "/") + ".py"


class MutatedModule:
    """The file in which mutmut has a copy of each function for each of its mutants."""

    def __init__(self, folder: Path, module: str) -> None:
        self._spans = json.loads((folder / f"{file_of(module)}.spans").read_bytes())["spans"]
        self._lines = (folder / file_of(module)).read_text("utf-8").split("\n")

    def before_and_after(self, name: str) -> tuple[str, str]:
        return self._source(re.sub(r"\d+$", "orig", name)), self._source(name)

    def _source(self, name: str) -> str:
        first, last = self._spans[name]
        return dedent("\n".join(self._lines[first - 1 : last])).replace(name, "_", 1)


def read_mutants(folder: Path, module: str) -> Iterator[Mutant]:
    exit_codes = json.loads((folder / f"{file_of(module)}.meta").read_bytes())["exit_code_by_key"]
    mutated = MutatedModule(folder, module)
    for path, exit_code in exit_codes.items():
        name = path.rpartition(".")[2]
        old, new = mutated.before_and_after(name)
        status = _STATUSES.get(exit_code, "not judged")
        if status in ("survived", "not fuzzed") and is_wording_only(old, new):
            status = "wording only"
        # `x_function`, or `xǁClassǁmethod`.
        function = name.partition("__mutmut_")[0][2:].replace("ǁ", ".")
        yield Mutant(Key(module, function, change(old, new)), status)


def change(old: str, new: str) -> str:
    """The lines that differ, as one line marked like `git diff --word-diff`."""
    before, after = (re.findall(r"\w+|\W", text) for text in (old, new))
    start = _common_length(before, after)
    kept = _common_length(before[start:][::-1], after[start:][::-1])
    removed, added = ("".join(words[start : len(words) - kept]) for words in (before, after))
    head = "".join(before[:start]).rpartition("\n")[2]
    tail = "".join(before[len(before) - kept :]).partition("\n")[0]
    marked = (f"[-{removed}-]" if removed else "") + (f"{{+{added}+}}" if added else "")
    return " ".join(f"{head}{marked}{tail}".split())


def is_wording_only(old: str, new: str) -> bool:
    """Whether two functions differ only in the arguments of the errors that they raise."""
    return _without_messages(old) == _without_messages(new)


def _without_messages(source: str) -> str:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            node.exc.args = []
    return ast.dump(tree)


def _common_length(before: list[str], after: list[str]) -> int:
    return sum(takewhile(bool, map(eq, before, after)))
