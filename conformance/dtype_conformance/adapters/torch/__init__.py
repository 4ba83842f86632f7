"""torch. A function that takes a `device` serves `torch-cuda` too."""

import torch

from dtype_conformance.adapters.releases import require_release
from dtype_conformance.adapters.torch.arithmetic import *  # noqa: F403
from dtype_conformance.adapters.torch.casts import *  # noqa: F403
from dtype_conformance.adapters.torch.dlpack import *  # noqa: F403
from dtype_conformance.adapters.torch.integer_products import *  # noqa: F403
from dtype_conformance.adapters.torch.quantization import *  # noqa: F403

require_release("torch", torch.__version__)

LIBRARY = f"torch {torch.__version__}"
