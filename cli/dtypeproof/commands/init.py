"""`dtypeproof init`."""

import shlex
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

import click

from dtype_spec.errors import NoVerdictError
from dtypeproof.files import write_text
from dtypeproof.output import stdout

_STARTERS = files("dtypeproof") / "starters"
_FILES = {
    "python": [_STARTERS / "adapter.py"],
    "c": [_STARTERS / "shim.c", files("dtype_conformance") / "c" / "dtypeproof.h"],
}
_NEXT_STEPS = {
    "python": ["dtypeproof check adapter.py"],
    "c": ["cc -shared -fPIC shim.c -o libshim.so", "dtypeproof check ./libshim.so"],
}


@click.command()
@click.argument("language", type=click.Choice(list(_FILES), case_sensitive=False))
@click.argument("folder", type=click.Path(path_type=Path, readable=False), default=".")
def run(language: str, folder: Path) -> None:
    contents = {folder / source.name: source.read_text("utf-8") for source in _FILES[language]}
    try:
        for path in contents:
            if path.exists() or path.is_symlink():
                raise NoVerdictError(
                    f"{path} exists, so nothing was written. Name another folder: "
                    f"dtypeproof init {language} FOLDER"
                )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NoVerdictError(f"cannot write {error.filename}: {error.strerror}") from None
    with ExitStack() as undo:  # half of a starter would stand in the way of the next try
        for path, content in contents.items():
            write_text(path, content)
            undo.callback(path.unlink)
        undo.pop_all()
    stdout.line(f"Wrote {' and '.join(map(str, contents))}. Now run:")
    if folder != Path():
        stdout.line(f"  cd {shlex.quote(str(folder))}")
    for step in _NEXT_STEPS[language]:
        stdout.line(f"  {step}")
