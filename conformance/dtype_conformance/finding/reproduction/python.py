"""A call as a Python script: direct calls of a library, or a call of the user's own function."""

import importlib
import keyword
import re
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from dtype_conformance.finding.reproduction.inlining import inlined
from dtype_conformance.finding.reproduction.limit import require_short
from dtype_conformance.targets.implementation import Implementation
from dtype_conformance.targets.process import Process
from dtype_reference.dtypes import Array
from dtype_spec.arrays import Codes
from dtype_spec.calls import Call, Values
from dtype_spec.operations import AREA_OF, OPERATIONS
from dtype_spec.values import BYTES

_STANDARD_MODULES = "contextlib", "ctypes", "gc", "importlib", "mmap", "struct", "sys"
_LONG_RUN = 64
# An argument of these types gets a variable, and any other is written where it is used.
_INPUTS = np.ndarray, bytes, np.float32


def calls(
    implementation: Implementation, built_in: ModuleType | None, sent: Call
) -> tuple[list[str], str]:
    """The imports, and the lines that set `result`."""
    if sent.op in implementation.greeting.worker_harnessed:
        snippets = importlib.import_module(f"dtype_conformance.areas.{AREA_OF[sent.op]}.snippets")
        body = getattr(snippets, sent.op)(sent.args, implementation.greeting.operations)
    else:
        operation = OPERATIONS[sent.op]
        passed = [_argument(field.name, sent.args) for field in operation.arguments]
        options = [option.name for option in operation.options if option.name in sent.args]
        passed += [f"{name}={_argument(name, sent.args)}" for name in options]
        body = f"result = adapter.{sent.op}({', '.join(passed)})"
    if not built_in:
        return [_adapter_import(implementation)], body
    return inlined(f"adapter.set_up()\n{body}" if hasattr(built_in, "set_up") else body, built_in)


def with_inputs(body: str, call: Call) -> str:
    """The body, after the inputs that it names."""
    inputs = [
        _assignment(name, value)
        for name, value in call.args.items()
        if isinstance(value, _INPUTS) and re.search(rf"(?<![.\w]){name}\b(?!=)", body)
    ]
    return "\n".join([*inputs, body])


def script(imports: list[str], body: str, call: Call, is_answered: bool, place: int | None) -> str:
    """With a last line that prints the result."""
    text = "\n".join([body, _printing(call, place) if is_answered else "print(result)"])
    header = [
        f"import {name}" for name in _STANDARD_MODULES if _uses(name, "\n".join([*imports, text]))
    ]
    header += ["import numpy as np"] if _uses("np", text) else []
    return "\n".join([*dict.fromkeys(header + imports), "", text])


def _uses(module: str, text: str) -> bool:
    return re.search(rf"(?<![.\w]){module}\.", text) is not None


def _adapter_import(implementation: Implementation) -> str:
    if isinstance(implementation, Process):
        path = Path(implementation.target.name)
        root, parts = path.parent, [path.stem]
        while (root / "__init__.py").is_file():
            parts.insert(0, root.resolve().name)
            root = root.parent if root.name not in ("", "..") else root / ".."
        return f"sys.path.insert(0, {str(root)!r})\n{_import_as_adapter('.'.join(parts))}"
    module = getattr(implementation, "module", None)
    if isinstance(module, ModuleType):
        return _import_as_adapter(module.__name__)
    return "# `adapter` is the object that was checked."


def _import_as_adapter(name: str) -> str:
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in name.split(".")):
        return "import adapter" if name == "adapter" else f"import {name} as adapter"
    return f"adapter = importlib.import_module({name!r})"


def _argument(name: str, args: Values) -> str:
    return name if isinstance(args[name], _INPUTS) else repr(args[name])


def _assignment(name: str, value: Any) -> str:
    """A matrix that is mostly zeros, or one integer, is written so, and then its other items."""
    if isinstance(value, np.ndarray) and value.ndim > 1 and value.size:
        fill = int(np.median(value)) if value.dtype.kind == "i" else 0
        places = np.flatnonzero((value - fill if fill else value).view(f"u{value.itemsize}"))
        if 0 < places.size < value.size // 2:
            require_short(places.size)
            start = f"np.full({value.shape}, {fill}" if fill else f"np.zeros({value.shape}"
            plain = f"{name} = {start}, np.{value.dtype.name})"
            return f"{plain}\n{name}.flat[{places.tolist()}] = {_array(value.flat[places])}"
    return f"{name} = {_literal(value)}"


def _literal(value: Any) -> str:
    if isinstance(value, bytes):
        return f"bytes.fromhex({value.hex()!r})"
    if isinstance(value, np.float32):
        return f"np.float32({_number(value)})"
    return _array(value)


def _array(array: Array) -> str:
    """Codes are written in hex. A long run of one value is written once, and so is a count."""
    if array.dtype.kind == "f" and np.isnan(array).any():  # its bits may matter
        return f"{_array(array.view(np.uint32))}.view(np.float32)"
    write: Any = {"u": hex, "f": _number}.get(array.dtype.kind, str)
    item_type, bits = f"np.{array.dtype.name}", array.view(f"u{array.itemsize}").ravel()
    starts = np.flatnonzero(np.append(True, bits[1:] != bits[:-1]))
    if array.size > 1 and starts.size == 1:
        return f"np.full({array.shape}, {write(array.flat[0])}, {item_type})"
    if array.ndim == 2 and array.shape[1] > 1 and _has_equal_columns(bits.reshape(array.shape)):
        return f"{_array(array[:, :1])}.repeat({array.shape[1]}, axis=1)"
    if array.ndim == 1 and array.size > _LONG_RUN * starts.size:
        return f"np.repeat({_array(array[starts])}, {np.diff(starts, append=array.size).tolist()})"
    if array.ndim == 1 and array.size > _LONG_RUN and array.dtype.kind in "iu":
        period = int(array.max()) + 1
        if 0 < period <= array.size and (array == np.arange(array.size) % period).all():
            return f"(np.arange({array.size}) % {period}).astype({item_type})"
    require_short(array.size)
    items = [write(item) for item in array.flat]
    flat = f"np.array([{', '.join(items)}], {item_type})"
    return flat if array.ndim == 1 else f"{flat}.reshape{array.shape}"


def _has_equal_columns(matrix: Array) -> bool:
    return bool(matrix.size and (matrix == matrix[:, :1]).all())


def _number(value: np.float32) -> str:
    """With the fewest digits that give this float32."""
    return (
        str(value)
        if np.isfinite(value)
        else str(value).replace("inf", "np.inf").replace("nan", "np.nan")
    )


def _printing(call: Call, place: int | None) -> str:
    field, *others = OPERATIONS[call.op].results
    items = "result" if OPERATIONS[call.op].elementwise else "result.ravel()"
    result = "result" if place is None else f"{items}[{place}:{place + 1}]"
    if not others and field.type is BYTES:
        return 'print(bytes(result).hex(" "))'
    if not others and isinstance(field.type, Codes):
        bits = 8 * field.type.item_type(field.dtype(call.args)).itemsize
        if OPERATIONS[call.op].is_random:
            return f"print(*np.unique(result.view(np.uint{bits}), return_counts=True))"
        flat = f"{result}.ravel()" if field.type.shaped else result
        return f"print(*map(hex, {flat}.view(np.uint{bits})))"
    return f"print({result})"
