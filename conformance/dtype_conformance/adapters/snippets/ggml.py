"""ggml's C library, through ctypes. The adapter takes these names too."""

from dtype_reference import nbytes as right_size
from dtype_spec.calls import Values

USUAL_NAME = "libggml-base.so"
IMPORTS = f'import os\n\nggml = ctypes.CDLL(os.environ.get("GGML_LIBRARY", "{USUAL_NAME}"))'

# In enum ggml_type. The adapter takes these too.
TYPE_IDS = {
    "ggml_q4_0": 2,
    "ggml_q4_1": 3,
    "ggml_q5_0": 6,
    "ggml_q5_1": 7,
    "ggml_q8_0": 8,
    "ggml_q8_1": 9,
    "ggml_q2_k": 10,
    "ggml_q3_k": 11,
    "ggml_q4_k": 12,
    "ggml_q5_k": 13,
    "ggml_q6_k": 14,
    "ggml_iq4_nl": 20,
    "ggml_tq1_0": 34,
    "ggml_tq2_0": 35,
    "ggml_mxfp4": 39,
    "ggml_nvfp4": 40,
}


def decoder_name(dtype: str) -> str:
    return f"dequantize_row_{dtype.removeprefix('ggml_').replace('_k', '_K')}"


def _type(args: Values) -> str:
    return f"{args['dtype'].upper().replace('_', '_TYPE_', 1)} = {TYPE_IDS[args['dtype']]}"


def nbytes(args: Values) -> str:
    return (
        f"kind = {_type(args)}\n"
        "ggml.ggml_row_size.restype = ctypes.c_size_t\n"
        f"result = ggml.ggml_row_size(kind, ctypes.c_int64({args['count']}))"
    )


def ggml_decode(args: Values) -> str:
    count = args["count"]
    return (
        f"result = np.zeros({count}, np.float32)\n"
        "out = ctypes.c_void_p(result.ctypes.data)\n"
        f"ggml.{decoder_name(args['dtype'])}(data, out, ctypes.c_int64({count}))"
    )


def ggml_encode(args: Values) -> str:
    rows, columns = args["reals"].shape
    return (
        f"kind = {_type(args)}\n"
        f"result = ctypes.create_string_buffer({right_size(args['dtype'], rows * columns)})\n"
        f"start, rows, columns = map(ctypes.c_int64, (0, {rows}, {columns}))\n"
        "ggml.ggml_quantize_chunk(kind, reals.tobytes(), result, start, rows, columns, None)\n"
        "result = result.raw"
    )
