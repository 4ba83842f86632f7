"""The patterns of `-k` and `--require`."""

import fnmatch
import re
from collections.abc import Callable, Sequence

from dtype_reference.formats.ggml_structs import STRUCTS

# One pattern, several of which any may match, or None for everything.
Patterns = str | Sequence[str] | None
# From a check's id, its rule's id and its operations: whether it is selected.
Selector = Callable[[str, str, Sequence[str]], bool]


def listed(patterns: Patterns) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns or ())


def matcher(patterns: Patterns) -> Callable[[str], bool]:
    """Whether an id holds a pattern, in which `*` stands for any text. Case does not count."""
    globs = [fnmatch.translate(f"*{pattern.lower()}*") for pattern in listed(patterns)]
    expression = re.compile("|".join(globs))
    return lambda id_: expression.match(id_.lower()) is not None


def matches(patterns: Patterns, *ids: str) -> bool:
    return any(map(matcher(patterns), ids))


def selector(patterns: Patterns) -> Selector:
    """A pattern selects a check if the check's id or rule holds it, however ggml's types are spelt.

    An operation's name also selects the checks that call it, and `NAME*TEXT` those that hold TEXT.
    """
    is_match = matcher(patterns)
    parts = (pattern.lower().partition("*") for pattern in listed(patterns))
    narrowed = [(op, matcher(rest)) for op, _, rest in parts]

    def is_selected(check_id: str, rule_id: str, ops: Sequence[str]) -> bool:
        ids = [check_id, rule_id]
        if "ggml" in check_id:
            ids.append(_in_the_other_spelling(check_id))
        if any(map(is_match, ids)):
            return True
        return any(op in ops and any(map(holds_rest, ids)) for op, holds_rest in narrowed)

    return is_selected


def _in_the_other_spelling(check_id: str) -> str:
    """Some ids say `ggml_q4_0`, and some under `ggml/` say `q4_0`."""
    is_under_ggml = check_id.startswith("ggml/")
    words = check_id.lower().split("/")
    for place, word in enumerate(words):
        # Anywhere else, `mxfp4` and `nvfp4` are the OCP's format and NVIDIA's.
        if word in STRUCTS and (is_under_ggml or "fp4" not in word):
            words[place] = word.removeprefix("ggml_")
        elif is_under_ggml and f"ggml_{word}" in STRUCTS:
            words[place] = f"ggml_{word}"
    return "/".join(words)
