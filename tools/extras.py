"""Write the extras' lower bounds into pyproject.toml: `python -m tools.extras`.

They come from `adapters/releases.py`, as an adapter may run where our metadata is not installed.
"""

import re
from pathlib import Path

from dtype_conformance.adapters.releases import oldest_release

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
_HEADING = "[project.optional-dependencies]\n"


def with_bounds(pyproject: str) -> str:
    before, rest = pyproject.split(_HEADING)
    extras, after = rest.split("\n\n", maxsplit=1)
    lines = "\n".join(map(_bounded, extras.splitlines()))
    return f"{before}{_HEADING}{lines}\n\n{after}"


def _bounded(line: str) -> str:
    extra = line.partition(" = ")[0]
    return re.sub(r'"([\w-]+)>=[\d.]*"', lambda m: f'"{m[1]}>={oldest_release(m[1], extra)}"', line)


if __name__ == "__main__":
    PYPROJECT.write_text(with_bounds(PYPROJECT.read_text("utf-8")), "utf-8")
