"""jax."""

import jax

from dtype_conformance.adapters.jax.arithmetic import *  # noqa: F403
from dtype_conformance.adapters.jax.casts import *  # noqa: F403
from dtype_conformance.adapters.jax.dlpack import *  # noqa: F403
from dtype_conformance.adapters.releases import require_release

require_release("jax", jax.__version__)

LIBRARY = f"jax {jax.__version__}"


def set_up() -> None:
    jax.config.update("jax_enable_x64", True)


set_up()
