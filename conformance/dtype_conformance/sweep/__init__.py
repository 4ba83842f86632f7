"""Check every input of one cast (docs/sweep.md).

`steps`, `tally`, `scan` and `worker` run beside the implementation, so they need NumPy alone.
"""
