"""jax."""

from dtype_spec.calls import Values

IMPORTS = 'import jax\nimport jax.numpy as jnp\n\njax.config.update("jax_enable_x64", True)'
FROM_DLPACK = "jnp.from_dlpack"
READ_TENSOR = "np.asarray(tensor)"


def cast(args: Values) -> str:
    return (
        f"x = jnp.asarray(codes.view(jnp.{args['source']}))\n"
        f"result = np.asarray(x.astype(jnp.{args['target']}))"
    )


def make_tensor(args: Values) -> str:
    return f'tensor = jax.device_put(codes.view(jnp.{args["dtype"]}), jax.devices("cpu")[0])'
