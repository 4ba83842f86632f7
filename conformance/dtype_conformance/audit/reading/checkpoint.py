"""Open a checkpoint: one file, a set of shards, or a model's folder."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from dtype_conformance.audit.reading.ggml import ggml_tensor
from dtype_conformance.audit.reading.schemes import MisfitError, UnreadError, module_of, tensor_of
from dtype_conformance.audit.reading.tensors import Plain, Tensor
from dtype_conformance.display.words import some
from dtype_reference.dtypes import lookup_any
from dtype_reference.files import Entry, FileError, read_header
from dtype_spec.errors import NoVerdictError

_SUFFIXES = ".gguf", ".safetensors"
_INDEX = ".safetensors.index.json"
_SHARD = re.compile(r"(.*-)(\d{5})(-of-(\d{5})\.(?:gguf|safetensors))", re.IGNORECASE)
_DAMAGE = "truncated", "malformed", "wrong-size", "overlap", "gap"
_CONFIGS = "config.json", "quantize_config.json", "quant_config.json"
_MAX_JSON_BYTES = 64 * 2**20


class Damage(NamedTuple):
    cause: str
    tensors: list[str]
    description: str


@dataclass
class Checkpoint:
    path: Path
    files: list[Path] = field(default_factory=list)  # all that was read
    tensors: dict[str, Tensor] = field(default_factory=dict)
    undecoded: dict[str, tuple[Entry, str]] = field(default_factory=dict)  # each with the reason
    damage: list[Damage] = field(default_factory=list)


def open_checkpoint(path: Path, is_source: bool = False) -> Checkpoint:
    """Only headers are read. Raises `NoVerdictError` if the path holds no checkpoint."""
    checkpoint = Checkpoint(path)
    entries: dict[str, Entry] = {}
    is_calibrated = False
    try:
        for file in _files(checkpoint, is_source):
            tensors, has_importances = _entries(checkpoint, file)
            if repeated := sorted(entries.keys() & tensors.keys()):
                raise NoVerdictError(
                    f"{path} holds several models, as two of its files have {repeated[0]}: "
                    "name one file"
                )
            entries |= tensors
            is_calibrated |= has_importances
        config = _config(checkpoint)
    except OSError as error:
        raise NoVerdictError(f"cannot read {error.filename or path}: {error.strerror}") from None
    if not entries and not checkpoint.damage:
        raise NoVerdictError(f"{path} holds no tensors")
    _require_listed(checkpoint, entries)
    _add_tensors(checkpoint, entries, config, is_calibrated)
    return checkpoint


def _files(checkpoint: Checkpoint, is_source: bool) -> list[Path]:
    path = checkpoint.path
    if path.is_dir():
        path = _model_in(path, is_source) or path
    if path.is_dir():
        return sorted(p for p in path.iterdir() if p.suffix.lower() == ".safetensors")
    if not path.exists():
        raise NoVerdictError(f"{path}: no such file")
    if path.name.lower().endswith(_INDEX):
        checkpoint.files.append(path)
        shards = [path.with_name(Path(name).name) for name in sorted(set(_listed(path).values()))]
    else:
        shards = _shards(path)
    if missing := [shard.name for shard in shards if not shard.exists()]:
        if path == checkpoint.path and path in shards:
            raise NoVerdictError(f"{path} is one shard, and its folder lacks {some(missing)}")
        checkpoint.damage.append(Damage("damage", [], f"it lacks the shard {some(missing)}"))
    return [shard for shard in shards if shard.exists()]


def _model_in(folder: Path, is_source: bool) -> Path | None:
    """Its index, or its one GGUF model. None means all its safetensors files."""
    files = sorted(folder.iterdir())
    indexes = [file for file in files if file.name.lower().endswith(_INDEX)]
    ggufs = sorted({_shards(file)[0] for file in files if file.suffix.lower() == ".gguf"})
    loose = [file for file in files if file.suffix.lower() == ".safetensors"]
    models = indexes or loose[:1]
    # llama.cpp's converter writes into the folder of its source.
    if not (is_source and models):
        models = [*models, *ggufs]
    if not models:
        raise NoVerdictError(f"{folder} holds no model: it has no .gguf or .safetensors file")
    if len(models) > 1:
        names = some([model.name for model in models])
        raise NoVerdictError(f"{folder} holds several models, so name one: {names}")
    if indexes:
        # A converter may copy the index of its source along with the other JSON files.
        listed = set(_listed(indexes[0]).values())
        return None if loose and listed.isdisjoint(file.name for file in loose) else indexes[0]
    is_one_model = not loose or set(loose) <= set(_shards(loose[0]))
    return next(f for f in (*loose, *_shards(models[0])) if f.exists()) if is_one_model else None


def _shards(path: Path) -> list[Path]:
    found = _SHARD.fullmatch(path.name)
    if not found:
        return [path]
    start, _, end, count = found.groups()
    shards = [path.with_name(f"{start}{n:05}{end}") for n in range(int(count) + 1)]
    # Most writers count from 1, and some from 0.
    if not shards[0].exists():
        return shards[1:] or [path]
    return shards if shards[-1].exists() else shards[:-1]


def _listed(index: Path) -> dict[str, str]:
    """The shard of each tensor."""
    shards = _json(index).get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(s, str) and s for s in shards.values()):
        raise NoVerdictError(f"{index} is no index of shards: it lacks a weight_map")
    return shards


def _require_listed(checkpoint: Checkpoint, entries: Mapping[str, Entry]) -> None:
    index = checkpoint.files[0]
    is_indexed = index.name.lower().endswith(_INDEX) and not checkpoint.damage
    if is_indexed and (absent := [name for name in _listed(index) if name not in entries]):
        description = f"{index.name} lists {some(absent, 2)}, which no shard has"
        checkpoint.damage.append(Damage("damage", absent, description))


def _entries(checkpoint: Checkpoint, file: Path) -> tuple[dict[str, Entry], bool]:
    """Its tensors, and whether it was quantised with an importance matrix."""
    checkpoint.files.append(file)
    wrong_file = NoVerdictError(f"{file} is neither a GGUF nor a safetensors file")
    try:
        header = read_header(file)
    except FileError as error:
        if error.kind == "wrong-format":
            raise wrong_file from None
        if error.kind not in _DAMAGE:
            raise NoVerdictError(f"{file}: {error}") from None
        with file.open("rb") as opened:
            start = opened.read(9)
        if not start.startswith(b"GGUF") and start[8:] != b"{":
            raise wrong_file from None
        names = re.findall(r"(?:tensors?|and|name) '([^']+)'", str(error))
        cause = "wrong-size" if error.kind == "wrong-size" else "damage"
        checkpoint.damage.append(Damage(cause, names, f"{file.name}: {error}"))
        return {}, False
    if f".{header.format}" not in _SUFFIXES:
        raise wrong_file
    return header.tensors, any(key.startswith("quantize.imatrix") for key in header.metadata)


def _config(checkpoint: Checkpoint) -> dict[str, Any]:
    """The settings of its quantisation, from the JSON beside it."""
    settings: dict[str, Any] = {}
    last = checkpoint.files[-1]
    for name in () if last.suffix.lower() == ".gguf" else _CONFIGS:
        path = last.with_name(name)
        if not path.is_file():
            continue
        checkpoint.files.append(path)
        own: Any = _json(path)
        if name == "config.json":
            own = own.get("quantization") or own.get("quantization_config")
        if isinstance(own, dict):
            settings = own | settings
    return settings


def _json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_JSON_BYTES:
            raise ValueError(f"it is over {_MAX_JSON_BYTES // 2**20} MiB")
        table = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise NoVerdictError(f"{path} cannot be read as JSON: {error}") from None
    return table if isinstance(table, dict) else {}


def _add_tensors(
    checkpoint: Checkpoint, entries: dict[str, Entry], config: dict[str, Any], is_calibrated: bool
) -> None:
    modules = {name: own for name in entries if (own := module_of(name, entries, config))}
    parts = {entry.name for module in modules.values() for entry in module.entries}
    scaled = {name.rpartition(".")[0] for name in entries if _is_scale(name)}
    for name, entry in entries.items():
        try:
            if name in modules:
                checkpoint.tensors[name] = tensor_of(modules[name], config)
            elif name not in parts:
                has_scale = name.rpartition(".")[0] in scaled and not _is_scale(name)
                checkpoint.tensors[name] = _tensor(entry, has_scale, is_calibrated)
        except UnreadError as reason:
            checkpoint.undecoded[name] = entry, str(reason)
        except MisfitError as misfit:
            checkpoint.damage.append(Damage(misfit.cause, [name], f"{name}: {misfit}"))
    unread = scaled & {name.rpartition(".")[0] for name in checkpoint.undecoded}
    for name in [n for n in checkpoint.tensors if _is_scale(n) and n.rpartition(".")[0] in unread]:
        del checkpoint.tensors[name]
        checkpoint.undecoded[name] = entries[name], "it is the scale of a tensor that is not"


def _is_scale(name: str) -> bool:
    last = name.rpartition(".")[2].lower()
    return "scale" in last and not last.startswith("input")


def _tensor(entry: Entry, has_scale: bool, is_calibrated: bool) -> Tensor:
    if entry.dtype is None:
        raise UnreadError(f"its type {entry.type_id} is unknown")
    dtype = lookup_any(entry.dtype)
    if has_scale and (dtype.bits <= 8 or dtype.kind in ("signed", "unsigned")):
        raise UnreadError("it has a scale beside it, in a scheme that is unknown or lacks settings")
    if dtype.struct:
        return ggml_tensor(entry, entry.dtype, is_calibrated)
    tensor = Plain(entry.name, entry.dtype, entry.shape, None, entry)
    if tensor.columns * dtype.bits % 8:
        raise UnreadError("its rows end inside a byte")
    return tensor
