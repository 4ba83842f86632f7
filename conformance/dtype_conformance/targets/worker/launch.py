"""Run a module of ours under any Python: `launch.py PACKAGES MODULE [ARGUMENT...]`.

PACKAGES is a JSON list of our package folders. They are loaded by location: putting their parent
on the path would let this environment's libraries hide the ones under test.
"""

import importlib
import importlib.util
import json
import os
import sys
from pathlib import Path

_SETUP_VARIABLE = "DTYPEPROOF_SETUP"


def _import_package(folder: Path) -> None:
    spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[folder.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def _import_packages() -> None:
    """Do it with the path as it was before an adapter, which may be `numpy.py`, was put on it."""
    present_path = sys.path[:]
    sys.path[:], packages = json.loads(os.environ[_SETUP_VARIABLE])
    for package in packages:
        _import_package(Path(package))
    sys.path[:] = present_path


if __name__ == "__main__":
    sys.path[:] = [entry for entry in sys.path if Path(entry) != Path(__file__).resolve().parent]
    if importlib.util.find_spec("numpy") is None:
        sys.exit(f"NumPy is not installed there: run `{sys.executable} -m pip install numpy`")
    if sys.argv[3:] == ["builtin", "reference"]:  # dtypeproof/threads.py says why
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ[_SETUP_VARIABLE] = json.dumps([sys.path, json.loads(sys.argv[1])])
    _import_packages()
    importlib.import_module(sys.argv[2]).main(*sys.argv[3:])
elif __name__ == "__mp_main__":  # in a process that an adapter started with multiprocessing
    _import_packages()
