"""How long a reproduction may be."""

# Past this it is no longer a few lines to paste, and the command that reruns the check must do.
MAX_CHARACTERS = 20_000


class TooLongError(Exception):
    pass


def require_short(item_count: int) -> None:
    """Refuse a literal before it is written, which takes seconds for a large array."""
    if item_count * len("0, ") > MAX_CHARACTERS:
        raise TooLongError
