"""`dtypeproof init`."""

import shlex
from contextlib import ExitStack
from enum import Enum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from dtype_conformance.reports.text import line
from dtype_spec.errors import NoVerdictError
from dtypeproof.files import write_text
from dtypeproof.output import stdout


class Language(str, Enum):
    python = "python"
    c = "c"


_STARTERS = files("dtypeproof") / "starters"
_FILES = {
    Language.python: [_STARTERS / "adapter.py"],
    Language.c: [_STARTERS / "shim.c", files("dtype_conformance") / "c" / "dtypeproof.h"],
}
_NEXT_STEPS = {
    Language.python: ["dtypeproof check adapter.py"],
    Language.c: ["cc -shared -fPIC shim.c -o libshim.so", "dtypeproof check ./libshim.so"],
}


def run(
    language: Annotated[Language, typer.Argument(case_sensitive=False)],
    folder: Annotated[Path, typer.Argument(help="Where to write it.")] = Path(),
) -> None:
    """Write a starter adapter that runs as it is."""
    contents = {folder / source.name: source.read_text("utf-8") for source in _FILES[language]}
    try:
        for path in contents:
            if path.exists() or path.is_symlink():
                raise NoVerdictError(
                    f"{path} exists, so nothing was written. Name another folder: "
                    f"dtypeproof init {language.value} FOLDER"
                )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NoVerdictError(f"cannot write {error.filename}: {error.strerror}") from None
    with ExitStack() as undo:  # half of a starter would stand in the way of the next try
        for path, content in contents.items():
            write_text(path, content)
            undo.callback(path.unlink)
        undo.pop_all()
    line(stdout, f"Wrote {' and '.join(map(str, contents))}. Now run:")
    for step in [f"cd {shlex.quote(str(folder))}"] * (folder != Path()) + _NEXT_STEPS[language]:
        line(stdout, f"  {step}")
