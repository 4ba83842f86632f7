"""The checks of loaders as real files, with vectors that point at them."""

from collections.abc import Sequence
from pathlib import Path

from dtype_conformance.export.as_json import Export, as_json
from dtype_conformance.planning.checks import Check
from dtype_spec.disk import WITH_FILES, put
from dtype_spec.profiles import Profile
from dtype_spec.tensor_files import PATH, File


def have_files(checks: Sequence[Check]) -> list[Check]:
    return [check for check in checks if WITH_FILES.issuperset(check.ops)]


def as_files(checks: Sequence[Check], profile: Profile, folder: Path) -> Export:
    """Write each call's file into a folder of its own. In the vectors, `path` leads there."""
    export = as_json(checks, profile)
    count = 0
    for vectors in export.checks:
        for call in vectors.calls:
            file = PATH.load(call.args["path"], "")
            if isinstance(file, File):
                count += 1
                # An id may hold "..", so it is never a path.
                own = folder / f"{count:04}-{vectors.id.replace('/', '-')}"
                own.mkdir()
                call.args["path"] = str(put(file, call.args["format"], own).relative_to(folder))
    return export
