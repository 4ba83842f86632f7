"""Write tensors to a file. Whatever is refused is refused before the file is opened."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dtype_reference.files import gguf, npy, onnx_writing, safetensors
from dtype_reference.files.header import Tensors, require_size
from dtype_reference.storage.sizes import natural

_WRITERS = {"safetensors": safetensors.write, "gguf": gguf.write, "npy": npy.write}
_IN_THE_MODEL = {"raw": onnx_writing.raw_data, "typed": onnx_writing.typed_data}


def write_tensors(
    path: str | Path,
    format: str,
    tensors: Tensors,
    metadata: Mapping[str, Any] | None = None,
    onnx_data: str = "raw",
) -> None:
    """`tensors` maps each name to (dtype, shape, data).

    `onnx_data` is "raw", "typed", or "external" for a file beside the model, with ".data" added.
    """
    path = Path(path)
    checked = {}
    for name, (dtype, dimensions, data) in tensors.items():
        shape = tuple(map(natural, dimensions))
        require_size(name, dtype, shape, len(data))
        checked[name] = dtype, shape, data
    if format == "onnx":
        files = _onnx_files(path, checked, metadata or {}, onnx_data)
    elif format in _WRITERS:
        files = {path: _WRITERS[format](checked, metadata or {})}
    else:
        raise ValueError(f"the format must be one of {', '.join(_WRITERS)}, onnx")
    for file_path, pieces in files.items():
        with file_path.open("wb") as file:
            file.writelines(pieces)


def _onnx_files(
    path: Path, tensors: Tensors, metadata: Mapping[str, Any], onnx_data: str
) -> dict[Path, list[bytes]]:
    files = {}
    if onnx_data == "external":
        beside = path.with_name(f"{path.name}.data")
        fields, files[beside] = onnx_writing.write_external(tensors, beside.name)
    elif onnx_data in _IN_THE_MODEL:
        fields = {name: _IN_THE_MODEL[onnx_data](tensor) for name, tensor in tensors.items()}
    else:
        raise ValueError('`onnx_data` must be "raw", "typed" or "external"')
    initializers = [onnx_writing.initializer(name, tensors[name], fields[name]) for name in tensors]
    files[path] = [onnx_writing.model(tensors, initializers, metadata)]
    return files
