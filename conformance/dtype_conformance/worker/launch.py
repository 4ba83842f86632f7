"""Run a module of ours under any Python: `launch.py PACKAGES MODULE [ARGUMENT...]`.

PACKAGES is a JSON list of our package folders. They are loaded by location: putting their parent
on the path would let this environment's libraries hide the ones under test.
"""

import importlib
import importlib.util
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path


def _import_package(folder: Path) -> None:
    spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[folder.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def _die_with(parent: int) -> None:
    """A runner that is killed outright cannot end a hung implementation, so watch for that."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).resolve().parent]
    threading.Thread(target=_die_with, args=(os.getppid(),), daemon=True).start()
    if importlib.util.find_spec("numpy") is None:
        sys.exit(f"NumPy is not installed there: run `{sys.executable} -m pip install numpy`")
    for package in json.loads(sys.argv[1]):
        _import_package(Path(package))
    importlib.import_module(sys.argv[2]).main(*sys.argv[3:])
