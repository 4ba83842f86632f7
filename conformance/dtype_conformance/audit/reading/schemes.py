"""Find the quantised matrices among a safetensors checkpoint's tensors, by the declared schemes."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dtype_conformance.audit.reading import precision
from dtype_conformance.audit.reading.grouped import LEAST_ERROR, Flattened, Grouped, Matrix, Nested
from dtype_conformance.audit.reading.precision import ROUNDING, Precision
from dtype_conformance.audit.reading.stored import PIECE, code_values, numbers
from dtype_conformance.audit.reading.tensors import Tensor
from dtype_reference.dtypes import Array, block_of, lookup
from dtype_reference.files import Entry, read_tensor
from dtype_spec.schemes import Part, Scheme, schemes

Settings = Mapping[str, Any]
_LONGEST_BLOCK = 128
_USUAL_TILE = 128, 128


class MisfitError(Exception):
    """The parts of a quantised tensor do not fit one another."""

    cause = "wrong-size"


class MissingPartError(MisfitError):
    cause = "missing-part"


class UnreadError(Exception):
    """A tensor may be sound, and we cannot decode it."""


class Module:
    """The tensors whose names begin alike, as one scheme would have them."""

    def __init__(self, scheme: Scheme, prefix: str, entries: Mapping[str, Entry]) -> None:
        self.scheme, self.prefix, self._entries = scheme, prefix, entries

    def get(self, suffix: str) -> Entry | None:
        return self._entries.get(self.prefix + suffix) if suffix else None

    @property
    def parts(self) -> list[Part]:
        own = self.scheme
        return [part for part in (own.codes, own.scales, own.zeros, own.offsets) if part]

    @property
    def entries(self) -> list[Entry]:
        own = self.scheme
        suffixes = [part.suffix for part in self.parts] + [own.divisor, own.group_index, own.shape]
        suffixes += [*own.state, own.codebook, own.nested_scales, own.nested_codebook]
        return [entry for suffix in suffixes if (entry := self.get(suffix))]

    def is_whole(self) -> bool:
        for part in self.parts:
            entry = self.get(part.suffix)
            if entry is None and not part.optional:
                return False
            if entry and part.dtypes and entry.dtype not in part.dtypes:
                return False
        needed = filter(None, (self.scheme.divisor, self.scheme.codebook))
        has_state = not self.scheme.state or any(map(self.get, self.scheme.state))
        return has_state and all(map(self.get, needed))

    def matrix(self, part: Part | None, dtype: str = "") -> Matrix | None:
        entry = self.get(part.suffix) if part else None
        return Matrix(entry, part, dtype or str(entry.dtype)) if part and entry else None

    def vector(self, suffix: str) -> Array | None:
        """A small tensor, whole."""
        entry = self.get(suffix)
        if entry is None:
            return None
        if entry.size > 8 * PIECE:
            raise MisfitError(f"{entry.name} is far too large")
        data = np.frombuffer(read_tensor(entry), np.uint8)
        return numbers(str(entry.dtype), data[np.newaxis]).ravel()


def module_of(name: str, entries: Mapping[str, Entry], config: Settings) -> Module | None:
    """The quantised module whose codes have this name."""
    for scheme in schemes():
        if name.endswith(scheme.codes.suffix):
            module = Module(scheme, name.removesuffix(scheme.codes.suffix), entries)
            if module.is_whole() and any(_suits(scheme, s) for s in _settings(module, config)):
                return module
    return None


def tensor_of(module: Module, config: Settings) -> Tensor:
    """Raises `MisfitError` or `UnreadError`."""
    if not all(entry.dtype and entry.size for entry in module.entries):
        raise UnreadError("a part of it is empty or of an unknown type")
    if module.scheme.state:
        return _flattened(module)
    found, misfits = [], []
    for settings in _settings(module, config):
        try:
            found.append(_grouped(module, settings))
        except MisfitError as error:
            misfits.append(error)
    if len({(tensor.codes.dtype, tensor.shape) for tensor in found}) > 1:
        raise UnreadError("several groups of config.json fit it")
    if found:
        return found[0]
    # Some modules may have settings of their own, under names or patterns that we do not follow.
    is_mixed = any(isinstance(own, dict) and "bits" in own for own in config.values())
    if is_mixed or config.get("dynamic") or config.get("extra_config") or not config:
        raise UnreadError(f"config.json does not give its settings, and {misfits[0]}")
    raise misfits[0]


def _settings(module: Module, config: Settings) -> Iterator[Settings]:
    """Each set of settings that the module may have."""
    own, groups = config.get(module.prefix), config.get("config_groups")
    if isinstance(own, dict):  # MLX's settings for one module
        yield {**config, **own}
    elif isinstance(groups, dict) and groups:
        for group in groups.values():
            weights = group.get("weights") if isinstance(group, dict) else None
            yield {**config, **(weights if isinstance(weights, dict) else {})}
    else:
        yield config


def _suits(scheme: Scheme, settings: Settings) -> bool:
    if not settings and scheme.bits and scheme.codes.packed:
        return not scheme.when  # the shapes alone do not tell one version of GPTQ from another
    return all(str(settings.get(key) or "") in allowed for key, allowed in scheme.when.items())


def _setting(settings: Settings, keys: tuple[str, ...]) -> int | None:
    values = (settings.get(key) for key in keys)
    return next((value for value in values if type(value) is int and value > 0), None)


def _grouped(module: Module, settings: Settings) -> Grouped:
    scheme = module.scheme
    block = block_of(scheme.format) if scheme.format else None
    bits = _setting(settings, scheme.bits)
    element = block.element if block else ""
    if scheme.codes.packed and not block:
        if bits is None or bits > 8:
            raise UnreadError("config.json does not give its bits")
        element = f"uint{bits}"
    codes = module.matrix(scheme.codes, element)
    scales = module.matrix(scheme.scales, block.scale if block else "")
    assert codes is not None
    assert scales is not None
    is_packed = scheme.zeros and scheme.zeros.packed
    zeros = module.matrix(scheme.zeros, element if is_packed else "")
    offsets = module.matrix(scheme.offsets)
    if scheme.zeros and not zeros and settings.get(scheme.zeros.needed_unless) is False:
        absent = module.prefix + scheme.zeros.suffix
        raise MissingPartError(f"config.json says that it is not symmetric, and it lacks {absent}")
    if len(codes.entry.shape) > 2 and ((is_packed and zeros) or scheme.codes.transposed):
        raise UnreadError("its packed zero points have over two axes")

    rows, columns = codes.shape
    if (stated := module.vector(scheme.shape)) is not None:
        if math.prod(stated[:-1]) != rows or not 0 <= columns - stated[-1] < 32:
            raise MisfitError(f"its codes do not fill the shape {stated.astype(int).tolist()}")
        columns = int(stated[-1])
    if scales.shape == (1, rows) and len(scales.entry.shape) == 1:
        scales = _column(scales)
        zeros = _column(zeros) if zeros else None
    stated_group = block.size if block else _setting(settings, scheme.group)
    tile_rows, group = _tile(codes, columns, scales, stated_group, settings, scheme)
    for other in filter(None, (zeros, offsets)):
        spare_rows = other.shape[0] - scales.shape[0]
        if other.shape[1] != scales.shape[1] or not 0 <= spare_rows < (32 if is_packed else 1):
            raise MisfitError(f"{other.entry.name} does not have the shape of the scales")
        if other.part.layout and other.shape[0] % 8:
            raise UnreadError("its rows are no multiple of 8")

    in_order = np.arange(columns) // group
    groups = module.vector(scheme.group_index)
    if groups is None or (groups == -1).all():  # compressed-tensors's mark for no order
        groups = in_order
    if len(groups) != columns or not 0 <= groups.min() <= groups.max() < scales.shape[1]:
        raise MisfitError("its index of groups does not name a scale for each input")
    divisors = module.vector(scheme.divisor)
    if divisors is not None and divisors.size != 1:
        raise UnreadError("it has several global scales")
    divisor = 1.0 if divisors is None else float(divisors[0])

    is_along_rows = tile_rows == 1 and np.array_equal(groups, in_order)
    level_count = 2 ** min(bits or codes.bits, codes.bits)
    own, floor_in_scales = _precision(codes, scales, level_count, group, bool(zeros or offsets))
    if not is_along_rows and not floor_in_scales:
        own, floor_in_scales = Precision(own.block, own.block), ROUNDING
    floor = LEAST_ERROR
    if block and block.has_tensor_scale and divisor > 0:
        # With a global scale, torchao keeps the others normal.
        floor += ROUNDING * 2.0 ** (-6 if scheme.divisor else -8) / divisor
    leading = codes.entry.shape[: -scheme.codes.row_axes]
    return Grouped(
        name=codes.entry.name,
        dtype=f"{scheme.name} {scheme.format or codes.dtype}".removeprefix("MXFP4 "),
        shape=(rows, columns) if scheme.codes.transposed else (*leading, columns),
        # Any of these schemes may hold what GPTQ has made, and nothing in the file tells.
        precision=own._replace(encoder="moves" if scheme.moves_weights else "may move"),
        scheme=scheme,
        codes=codes,
        scales=scales,
        zeros=zeros,
        offsets=offsets,
        zero=level_count // 2 if element.startswith("uint") and not (zeros or offsets) else 0,
        divisor=divisor,
        tile_rows=tile_rows,
        groups=groups.astype(np.intp),
        floor=floor,
        floor_in_scales=floor_in_scales,
    )


def _tile(
    codes: Matrix,
    columns: int,
    scales: Matrix,
    group: int | None,
    settings: Settings,
    scheme: Scheme,
) -> tuple[int, int]:
    """The rows and the columns that share a scale."""
    rows, _ = codes.shape
    stated = next((settings[key] for key in scheme.tile if settings.get(key)), None)
    if isinstance(stated, list) and [type(side) for side in stated] == [int, int]:
        choices = [(max(stated[0], 1), max(stated[1], 1))]
    elif group:
        choices = [(1, group)]
    elif scheme.tile and columns % scales.shape[1] == 0 and scales.shape[0] == rows:
        choices = [(1, columns // scales.shape[1])]
    else:
        choices = [(1, columns), (rows, columns), _USUAL_TILE]
    for height, width in choices:
        if scales.shape == (math.ceil(rows / height), math.ceil(columns / width)):
            return height, min(width, columns)
    said = f"its scales have the shape {list(scales.entry.shape)}"
    if not (stated or group) or (stated and len(codes.entry.shape) > 2):
        raise UnreadError(f"{said}, and config.json does not say what each covers")
    raise MisfitError(f"{said}, for {rows} x {columns} weights in groups of {height} x {width}")


def _precision(
    codes: Matrix, scales: Matrix, level_count: int, group: int, has_offsets: bool
) -> tuple[Precision, float]:
    """With the error that a float's subnormals add, in scales."""
    block = group if group <= _LONGEST_BLOCK else _LONGEST_BLOCK
    format = lookup(codes.dtype).format
    if format and format.bits > 4:
        least = float(code_values(codes.dtype)[1])
        return precision.for_floats(format.mantissa_bits, block), ROUNDING * least
    if has_offsets:
        return precision.for_offsets(level_count, group, block), 0
    levels = code_values(codes.dtype) if format else np.arange(level_count) - level_count // 2
    if levels.max() == 0:
        raise UnreadError("it has one bit and no zero point")
    return precision.for_levels(levels, group, block, scales.dtype == "float8_e8m0fnu"), 0


def _column(matrix: Matrix) -> Matrix:
    entry = matrix.entry._replace(shape=(math.prod(matrix.entry.shape), 1))
    return Matrix(entry, matrix.part, matrix.dtype)


def _flattened(module: Module) -> Flattened:
    scheme = module.scheme
    codes, scales = module.matrix(scheme.codes, "uint4"), module.matrix(scheme.scales)
    codebook = module.vector(scheme.codebook)
    text = next(vector for s in scheme.state if (vector := module.vector(s)) is not None)
    assert codes is not None
    assert scales is not None
    assert codebook is not None
    try:
        state = json.loads(text.astype(np.uint8).tobytes())
        shape, size = tuple(map(int, state["shape"])), int(state["blocksize"])
        kind, block_count = str(state["quant_type"]), math.ceil(math.prod(shape) / size)
        nested = _nested(module, state, scales)
    except (ValueError, KeyError, TypeError, ArithmeticError, RecursionError) as error:
        raise MisfitError(f"its quant_state cannot be read: {error!r}") from None
    scales = _column(scales)
    sizes = codes.entry.size, scales.shape[0], len(codebook), size % 2
    if min(shape, default=0) < 1 or sizes != ((math.prod(shape) + 1) // 2, block_count, 16, 0):
        raise MisfitError(f"its codes and scales do not fill the shape {list(shape)}")
    if not (np.isfinite(codebook).all() and codebook.max() > 0):
        raise MisfitError("its quant_map is no codebook")
    own = precision.for_levels(codebook, size, min(size, _LONGEST_BLOCK))
    name = f"{scheme.name} {kind}"
    return Flattened(codes.entry.name, name, shape, own, codes, scales, codebook, size, nested)


def _nested(module: Module, state: Settings, inner: Matrix) -> Nested | None:
    scales = module.matrix(Part(module.scheme.nested_scales))
    if scales is None:
        return None
    codebook, size = module.vector(module.scheme.nested_codebook), int(state["nested_blocksize"])
    fits = math.prod(scales.entry.shape) == math.ceil(inner.entry.size / size)
    if codebook is None or len(codebook) != 256 or inner.dtype != "uint8" or not fits:
        raise MisfitError("its nested scales do not fit its scales")
    return Nested(_column(scales), codebook, size, float(state["nested_offset"]))
