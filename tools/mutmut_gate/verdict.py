"""Hold mutmut's results against the lists of equivalent mutants."""

import json
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tools.mutmut_gate.results import Key, Mutant, Status

Equivalents = Mapping[Key, str]  # each with its reason

_KILLED = "wrong answer", "exception", "grid only", "timed out"
_COLUMNS = "generated", *_KILLED, "equivalent", "wording only", "unexplained"


def load_equivalents(folder: Path, patterns: Iterable[str]) -> Equivalents:
    """The lists of the modules that match, whether or not such a module still exists."""
    return {
        Key(path.stem, function, change): reason
        for pattern in patterns
        for path in sorted(folder.glob(f"{pattern}.toml"))
        for function, reasons in tomllib.loads(path.read_text("utf-8")).items()
        for change, reason in reasons.items()
    }


def problems(mutants: Sequence[Mutant], equivalents: Equivalents) -> list[str]:
    """Why the gate fails. Each mutant is shown as its entry in a list would be."""

    def having(status: Status) -> list[Key]:
        return [mutant.key for mutant in mutants if mutant.status == status]

    survivors = having("survived")
    # An equivalent that is much slower may run out of time in one run, and not in the next.
    not_refuted = survivors + having("timed out")
    keys_by_heading = {
        "These survive. Add a case, simplify the code, or say why they cannot change behaviour:": [
            key for key in survivors if not equivalents.get(key, "").strip()
        ],
        "These entries are stale, as no such mutant survives. Remove them:": [
            key for key in equivalents if key not in not_refuted
        ],
        "Only a grid kills these, by the reference's own answers. Add a case:": having("grid only"),
        "These survive, but a fuzzed input shows that they differ. Add a case:": having("refuted"),
        "These survive, and no fuzzed input reaches them:": having("not fuzzed"),
        "mutmut reached no verdict on these:": having("not judged"),
    }
    found = [f"{heading}\n{_entries(keys)}" for heading, keys in keys_by_heading.items() if keys]
    return found if mutants else ["mutmut made no mutant.", *found]


def table(mutants: Sequence[Mutant], equivalents: Equivalents) -> str:
    """The raw figures, in Markdown."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for key, status in mutants:
        column: str = status if status in _COLUMNS else "unexplained"
        if status == "survived" and equivalents.get(key, "").strip():
            column = "equivalent"
        counts[key.module].update(["generated", column])
    counts["all"] = sum(counts.values(), Counter())
    rows = [["module", *_COLUMNS], ["---", *["--:"] * len(_COLUMNS)]]
    rows += [[name, *(str(count[c]) for c in _COLUMNS)] for name, count in counts.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _entries(keys: Iterable[Key]) -> str:
    changes = defaultdict(list)
    for module, function, change in dict.fromkeys(keys):
        quoted = json.dumps(change) if "'" in change else f"'{change}'"
        changes[module, function].append(f'{quoted} = ""')
    return "\n".join(
        "\n".join([f'\n["{function}"]  # equivalents/{module}.toml', *lines])
        for (module, function), lines in changes.items()
    )
