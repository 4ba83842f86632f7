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
_HEADER = files("dtype_conformance") / "c" / "dtypeproof.h"
# A starter is written under this name. The one that has the name already is the general one.
_WRITTEN_AS = {"python": Path("adapter.py"), "c": Path("shim.c")}
_NEXT_STEPS = {
    "python": ["dtypeproof check adapter.py"],
    "c": ["cc -shared -fPIC shim.c -o libshim.so", "dtypeproof check ./libshim.so"],
}
# Each other starter is named for its subject, and comes in both languages.
_SUBJECTS = sorted(
    Path(starter.name).stem
    for starter in _STARTERS.iterdir()
    if starter.name.endswith(".c") and starter.name != _WRITTEN_AS["c"].name
)


@click.command()
@click.argument("language", type=click.Choice(list(_WRITTEN_AS), case_sensitive=False))
@click.argument("folder", type=click.Path(path_type=Path, readable=False), default=".")
@click.option(
    "--for",
    "subject",
    type=click.Choice(_SUBJECTS, case_sensitive=False),
    help="What your code does. Without this, the starter packs a bit mask.",
)
def run(language: str, folder: Path, subject: str | None) -> None:
    name = _WRITTEN_AS[language]
    starter = _STARTERS / name.with_stem(subject or name.stem).name
    contents = {folder / name: starter.read_text("utf-8")}
    if language == "c":
        contents[folder / _HEADER.name] = _HEADER.read_text("utf-8")
    try:
        for path in contents:
            if path.exists() or path.is_symlink():
                raise NoVerdictError(
                    f"{path} exists, so nothing was written. Name another folder: "
                    f"dtypeproof init {language} FOLDER" + (f" --for {subject}" if subject else "")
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
    if subject:
        stdout.line(f"Then call your own code in {name}, where a comment says REPLACE.")
