"""From the failures of a run to its findings: group them, shrink them and reproduce them.

This stage may put further calls to the implementation, through a function that it is given. It
cannot change a verdict.
"""
