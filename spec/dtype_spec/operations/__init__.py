"""Every operation, defined once. The loader, the transports and the docs follow from this table."""

from dtype_spec.calls import Operation
from dtype_spec.operations import casts, dlpack, quantization, storage

OPERATIONS: dict[str, Operation] = {
    operation.name: operation
    for topic in (storage, casts, quantization, dlpack)
    for operation in topic.ALL
}
