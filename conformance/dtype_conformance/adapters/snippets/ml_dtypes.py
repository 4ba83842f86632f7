"""ml_dtypes."""

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.adapters.snippets import numpy_type
from dtype_conformance.adapters.snippets.numpy import limits_of, view_cast
from dtype_reference.dtypes import lookup
from dtype_spec.calls import Values

IMPORTS = "import ml_dtypes"


def element_bytes(args: Values) -> str:
    return f"result = np.dtype(ml_dtypes.{args['dtype']}).itemsize"


def element_bits(args: Values) -> str:
    info = "finfo" if lookup(args["dtype"]).kind == "float" else "iinfo"
    return f"result = ml_dtypes.{info}(ml_dtypes.{args['dtype']}).bits"


def finite_limits(args: Values) -> str:
    return limits_of(f"ml_dtypes.finfo(ml_dtypes.{args['dtype']})", args["dtype"])


def cast(args: Values) -> str:
    return f"result = codes.view({_type(args['source'])}).astype({_type(args['target'])})"


def cast_view(args: Values) -> str:
    return view_cast(args, _type(args["source"]), _type(args["target"]))


def _type(dtype: str) -> str:
    return numpy_type(dtype) if dtype in NUMPY_TYPES else f"ml_dtypes.{dtype}"
