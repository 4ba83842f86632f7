"""PyArrow."""

from dtype_conformance.adapters.snippets import numpy_type, unsigned
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Values

IMPORTS = "import pyarrow as pa"
FROM_DLPACK = "pa.Tensor.from_dlpack"
READ_TENSOR = "tensor.to_numpy()"


def element_bits(args: Values) -> str:
    return f"result = {_type(args['dtype'])}.bit_width"


def nbytes(args: Values) -> str:
    return f"result = pa.array(np.zeros({args['count']}, {numpy_type(args['dtype'])})).nbytes"


def pack(args: Values) -> str:
    dtype = args["dtype"]
    values = "values.astype(bool)" if dtype == "bool1" else "values"
    return (
        f"array = pa.array({values}.tolist(), {_code_type(dtype)}).view({_type(dtype)})\n"
        "result = bytes(array.buffers()[1])[: array.nbytes]"
    )


def unpack(args: Values) -> str:
    dtype = args["dtype"]
    array = _from_bytes(dtype, "data", args["count"], args["offset"] // lookup(dtype).bits)
    item = "np.uint64" if dtype in ("uint64", "float64") else "np.int64"
    return (
        f"array = {array}\nresult = np.array(array.view({_code_type(dtype)}).to_pylist(), {item})"
    )


def bool_get(args: Values) -> str:
    return f"result = {_from_bytes('bool1', 'data', args['shape'][0])}[{args['index']}].as_py()"


def tensors_equal(args: Values) -> str:
    one, other = (_from_bytes(args["dtype"], name, args["shape"][0]) for name in ("data", "other"))
    return f"a = {one}\nb = {other}\nresult = a.equals(b)"


def cast(args: Values) -> str:
    return (
        f"array = pa.array(codes.view({numpy_type(args['source'])}))\n"
        f"result = array.cast({_type(args['target'])}, safe=False).to_numpy(zero_copy_only=False)"
    )


def make_tensor(args: Values) -> str:
    make = "pa.array" if args.get("strides", (1,)) == (1,) else "pa.Tensor.from_numpy"
    return f"tensor = {make}(codes.view({numpy_type(args['dtype'])}))"


def _type(dtype: str) -> str:
    return "pa.bool_()" if lookup(dtype).kind == "bool" else f"pa.{dtype}()"


def _code_type(dtype: str) -> str:
    return _type(unsigned(dtype) if lookup(dtype).kind == "float" else dtype)


def _from_bytes(dtype: str, name: str, count: int, start: int = 0) -> str:
    buffers = f"[None, pa.py_buffer({name})]"
    return f"pa.Array.from_buffers({_type(dtype)}, {count}, {buffers}, offset={start})"
