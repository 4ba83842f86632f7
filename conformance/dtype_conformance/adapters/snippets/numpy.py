"""NumPy."""

from dtype_conformance.adapters.snippets import numpy_type, unsigned
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Values

IMPORTS = ""
FROM_DLPACK = "np.from_dlpack"
READ_TENSOR = "tensor"


def element_bytes(args: Values) -> str:
    return f"result = np.dtype({numpy_type(args['dtype'])}).itemsize"


def nbytes(args: Values) -> str:
    return tensor_nbytes(args | {"shape": (args["count"],)})


def tensor_nbytes(args: Values) -> str:
    zero = f"np.zeros((), {numpy_type(args['dtype'])})"
    return f"result = np.broadcast_to({zero}, {args['shape']}).nbytes"


def finite_limits(args: Values) -> str:
    return limits_of(f"np.finfo(np.{args['dtype']})", args["dtype"])


def limits_of(info: str, dtype: str) -> str:
    codes = f"int(limit.view(np.{unsigned(dtype)})) for limit in (info.min, info.max)"
    return f"info = {info}\nresult = tuple({codes})"


def cast(args: Values) -> str:
    return f"result = codes.view({numpy_type(args['source'])}).astype({numpy_type(args['target'])})"


def cast_view(args: Values) -> str:
    return view_cast(args, numpy_type(args["source"]), numpy_type(args["target"]))


def view_cast(args: Values, source: str, target: str) -> str:
    size = args["memory"].itemsize
    strides = tuple(size * stride for stride in args["strides"])
    return (
        f"view = np.ndarray({args['shape']}, {source}, memory, {size * args['start']}, {strides})\n"
        f"result = view.astype({target}).ravel()"
    )


def pack(args: Values) -> str:
    dtype = args["dtype"]
    if dtype == "bool1":
        return 'result = np.packbits(values, bitorder="little").tobytes()'
    if lookup(dtype).kind == "float":
        return f"result = values.astype(np.{unsigned(dtype)}).view(np.{dtype}).tobytes()"
    return f"result = values.astype({numpy_type(dtype)}).tobytes()"


def unpack(args: Values) -> str:
    dtype, count = args["dtype"], args["count"]
    if dtype == "bool1":
        stream = "np.frombuffer(data, np.uint8)"
        return f'result = np.unpackbits({stream}, count={count}, bitorder="little")'
    as_codes = f".view(np.{unsigned(dtype)})" if lookup(dtype).kind == "float" else ""
    return f"result = np.frombuffer(data, {numpy_type(dtype)}, {count}){as_codes}"


def make_tensor(args: Values) -> str:
    protection = "\ntensor.flags.writeable = False" if args.get("read_only") else ""
    return f"tensor = codes.view({numpy_type(args['dtype'])}){protection}"
