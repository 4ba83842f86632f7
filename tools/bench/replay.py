"""A library's own share of a check: `replay.py ADAPTER CALLS` imports it and makes the calls."""

import contextlib
import pickle
import sys
from pathlib import Path

from dtype_conformance.targets.worker.loading import load_adapter

if __name__ == "__main__":
    functions = load_adapter("builtin", sys.argv[1]).functions
    for op, args in pickle.loads(Path(sys.argv[2]).read_bytes()):
        with contextlib.suppress(Exception):
            functions[op](**args)
