"""Loaders and savers of tensor files. docs/files.md explains them."""

from dtype_spec.calls import Field, Operation
from dtype_spec.tensor_files import PATH, SAVED, SHAPE, TENSORS
from dtype_spec.values import BYTES, DTYPE, SIZE, TEXT

TITLE = "files"

_format = Field("format", TEXT, choices=("safetensors", "gguf", "onnx", "npy"))
_path = Field("path", PATH)

ALL = [
    Operation(
        "load_tensor",
        "One tensor of a file; with a `row_count`, only that many indices of its outermost axis.",
        (_format, _path, Field("name", TEXT)),
        (
            Field("dtype", DTYPE),
            Field("shape", SHAPE, of="format", any_length=True),
            Field("data", BYTES, any_length=True),
        ),
        options=(Field("first_row", SIZE, default=0), Field("row_count", SIZE, default=0)),
    ),
    Operation(
        "save_tensors",
        "Write the tensors to a file; with a `view`, each one's `t.T` or `t[1:, ::2]`.",
        (_format, _path, Field("tensors", TENSORS)),
        (Field("file", SAVED),),
        options=(Field("view", TEXT, default="whole", choices=("whole", "transposed", "sliced")),),
    ),
]
