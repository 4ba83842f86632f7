"""Check every input of one cast (docs/sweep.md).

`worker` and all that it imports run beside the implementation, so they need NumPy alone.
"""
