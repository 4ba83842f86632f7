"""An adapter for a loader and a saver of tensor files: `dtypeproof check adapter.py`.

NumPy stands in for your library. `format` is "safetensors", "gguf", "onnx" or "npy". Raise
NotImplementedError for a format or a dtype that you lack, and delete a function that you lack.
"""

import numpy as np

LIBRARY = "my library"

# A dtype's name, a shape, and the elements' bytes in row-major and little-endian order.
Tensor = tuple[str, tuple[int, ...], bytes]


def load_tensor(format: str, path: str, name: str) -> Tensor:
    """Any other exception says that your library refuses the file."""
    if format != "npy":
        raise NotImplementedError
    array = np.load(path)  # REPLACE with a call of your library, for the tensor `name`
    little_endian = array.astype(array.dtype.newbyteorder("<"))
    return array.dtype.name, array.shape, little_endian.tobytes()


def save_tensors(format: str, path: str, tensors: dict[str, Tensor]) -> None:
    arrays = {}
    for name, (dtype, shape, data) in tensors.items():
        if format != "npy" or dtype not in ("float32", "float16", "int8"):
            raise NotImplementedError
        arrays[name] = np.frombuffer(data, dtype).reshape(shape)
    np.save(path, arrays[""])  # REPLACE with a call of your library. A .npy file has no names.
