"""jax."""

import jax

from dtype_conformance.adapters.jax.casts import *  # noqa: F403
from dtype_conformance.adapters.jax.dlpack import *  # noqa: F403

LIBRARY = f"jax {jax.__version__}"
