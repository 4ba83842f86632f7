"""Every operation, defined once. The loader, the transports and the docs follow from this table."""

from dtype_spec.calls import Operation
from dtype_spec.operations import casts, dlpack, quantization, storage

_MODULES = storage, casts, quantization, dlpack

OPERATIONS: dict[str, Operation] = {op.name: op for module in _MODULES for op in module.ALL}
TOPICS = [{op.name for op in module.ALL} for module in _MODULES]
