"""Listed mutants: ours, which are data under `mutants/`, or those in a user's file."""

import difflib
from pathlib import Path
from typing import Annotated, Any

import msgspec

import dtype_reference
from dtype_spec.errors import NoVerdictError
from dtype_spec.files import read_toml

MUTANTS_VERSION = 1
CATALOGUE = Path(__file__).parent / "mutants"
REFERENCE = Path(dtype_reference.__path__[0])


class Patch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str  # in the reference's package, or in the user's source folder
    old: Annotated[str, msgspec.Meta(min_length=1)]
    new: str


class Mutant(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fault: str  # a verb phrase that reads after "it"
    patch: Annotated[list[Patch], msgspec.Meta(min_length=1)]
    killer: str = ""  # the check or the test that must catch it
    models: str = ""  # the address of the public bug that it is modelled on
    fix: str = ""  # the usual fix, in plain words


def load_catalogue(folder: Path = CATALOGUE) -> dict[str, Mutant]:
    mutants: dict[str, Mutant] = {}
    for path in sorted(folder.glob("*.toml")):
        for mutant_id, mutant in read_mutants(path).items():
            if mutant_id in mutants:
                raise NoVerdictError(f"{path}: mutant {mutant_id!r} is listed twice")
            mutants[mutant_id] = mutant
    return mutants


def read_mutants(path: Path) -> dict[str, Mutant]:
    tables = read_toml(path, dict[str, Any], MUTANTS_VERSION, assumed_version=1)
    tables.pop("version", None)
    mutants = {}
    for mutant_id, raw in tables.items():
        try:
            mutants[mutant_id] = msgspec.convert(raw, Mutant)
        except msgspec.ValidationError as error:
            raise NoVerdictError(f"{path}: mutant {mutant_id!r}: {error}") from None
    return mutants


def read_source(path: Path) -> str:
    """A file's text, which gives back its very bytes when it is encoded in the same way."""
    return path.read_bytes().decode(errors="surrogateescape") if path.is_file() else ""


def patched_sources(mutant_id: str, mutant: Mutant, root: Path = REFERENCE) -> dict[str, str]:
    """The text of each file that the mutant changes. Nothing is written to disk."""
    sources: dict[str, str] = {}
    for patch in mutant.patch:
        source = sources.get(patch.file) or read_source(root / patch.file)
        old, new = patch.old, patch.new
        if "\r\n" in source:
            old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
        if source.count(old) != 1:
            raise NoVerdictError(
                f"mutant {mutant_id}: its patch matches {patch.file} "
                f"{source.count(old)} times, and must match exactly once"
            )
        sources[patch.file] = source.replace(old, new)
    return sources


def diff(sources: dict[str, str], root: Path = REFERENCE) -> str:
    """What these patched sources change, as a unified diff."""
    return "\n".join(
        text
        for file, source in sources.items()
        for text in difflib.unified_diff(
            read_source(root / file).splitlines(),
            source.splitlines(),
            fromfile=f"{root.name}/{file}",
            tofile=f"{root.name}/{file}",
            n=2,
            lineterm="",
        )
    )
