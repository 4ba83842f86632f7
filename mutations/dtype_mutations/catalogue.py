"""The listed mutants, which are data under `mutants/`."""

import difflib
from pathlib import Path
from typing import Annotated

import msgspec
import tomli

import dtype_reference
from dtype_spec.errors import NoVerdictError

CATALOGUE = Path(__file__).parent / "mutants"
REFERENCE = Path(dtype_reference.__path__[0])


class Patch(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str  # in the reference's package
    old: str
    new: str


class Mutant(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fault: str  # a verb phrase that reads after "it"
    killer: str  # the case that must catch it
    patch: Annotated[list[Patch], msgspec.Meta(min_length=1)]
    models: str = ""  # the address of the public bug that it is modelled on
    fix: str = ""  # the usual fix, in plain words


def load_catalogue(folder: Path = CATALOGUE) -> dict[str, Mutant]:
    mutants: dict[str, Mutant] = {}
    for path in sorted(folder.glob("*.toml")):
        for mutant_id, raw in tomli.loads(path.read_text("utf-8")).items():
            if mutant_id in mutants:
                raise NoVerdictError(f"{path}: mutant {mutant_id!r} is listed twice")
            try:
                mutants[mutant_id] = msgspec.convert(raw, Mutant)
            except msgspec.ValidationError as error:
                raise NoVerdictError(f"{path}: mutant {mutant_id!r}: {error}") from None
    return mutants


def patched_sources(mutant_id: str, mutant: Mutant) -> dict[str, str]:
    """The text of each file that the mutant changes. Nothing is written to disk."""
    sources: dict[str, str] = {}
    for patch in mutant.patch:
        path = REFERENCE / patch.file
        source = sources.get(patch.file) or (path.read_text("utf-8") if path.is_file() else "")
        if source.count(patch.old) != 1:
            raise NoVerdictError(
                f"mutant {mutant_id}: its patch matches {patch.file} "
                f"{source.count(patch.old)} times, and must match exactly once"
            )
        sources[patch.file] = source.replace(patch.old, patch.new)
    return sources


def diff(sources: dict[str, str]) -> str:
    """What these patched sources change in the reference, as a unified diff."""
    return "\n".join(
        text
        for file, source in sources.items()
        for text in difflib.unified_diff(
            (REFERENCE / file).read_text("utf-8").splitlines(),
            source.splitlines(),
            fromfile=f"{REFERENCE.name}/{file}",
            tofile=f"{REFERENCE.name}/{file}",
            n=2,
            lineterm="",
        )
    )
