"""Every operation, defined once. The loader, the transports and the docs follow from this table.

Each module here is an area. `ALL` lists its operations, and `TITLE` is its heading in reports.
"""

import importlib
import pkgutil

from dtype_spec.calls import Operation

AREAS = {
    found.name: importlib.import_module(f"{__name__}.{found.name}")
    for found in pkgutil.iter_modules(__path__)
}
OPERATIONS: dict[str, Operation] = {op.name: op for area in AREAS.values() for op in area.ALL}
AREA_OF: dict[str, str] = {op.name: name for name, area in AREAS.items() for op in area.ALL}
# The keys of a profile's `convention` table. Operations that share one share its choices.
CONVENTIONS = {option.name: option for op in OPERATIONS.values() for option in op.conventions}
# These came after release 0.2.0, so an older adapter may have a helper with an operation's name.
LATER_AREAS = "arithmetic", "bitsandbytes", "files", "groups", "integer_matmul", "matmul"
