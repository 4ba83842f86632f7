"""MatMulInteger and QLinearMatMul in onnx's reference evaluator."""

from functools import partial

from dtype_conformance.adapters import onnx_integer_products
from dtype_conformance.adapters.onnx import run

integer_matmul = partial(onnx_integer_products.integer_matmul, run)
requantized_matmul = partial(onnx_integer_products.requantized_matmul, run)
