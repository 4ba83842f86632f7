"""The reference, behind the same contract as any other implementation."""

from dtype_conformance.adapters.reference.casts import *  # noqa: F403
from dtype_conformance.adapters.reference.dlpack import *  # noqa: F403
from dtype_conformance.adapters.reference.quantization import *  # noqa: F403
from dtype_conformance.adapters.reference.storage import *  # noqa: F403

LIBRARY = "dtype_reference"
