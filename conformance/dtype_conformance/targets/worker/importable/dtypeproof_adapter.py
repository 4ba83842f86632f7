"""Run an adapter's file as the module `dtypeproof_adapter`, a name that hides no other module.

A process that the adapter spawns imports that name to unpickle the adapter's functions. It finds
this file, alone in a folder on the path, which puts the adapter in its own place.
"""

import ast
import os
import sys
from pathlib import Path
from types import ModuleType

_NAME = "dtypeproof_adapter"
_PATH_VARIABLE = "DTYPEPROOF_ADAPTER"


def load_file(path: Path) -> ModuleType:
    real = path.resolve()
    os.environ[_PATH_VARIABLE] = str(real)
    # Not an import: cached bytecode can hide an edit that was made within the second.
    tree = ast.parse(path.read_bytes(), path)
    levels = [node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    depth = dots = max(levels, default=0)
    while (real.parents[depth] / "__init__.py").is_file():
        depth += 1
    root = real.parents[depth]
    # A relative import means these very files. An absolute one prefers the installed package.
    first, last = (root, real.parent) if dots else (real.parent, root)
    sys.path[:] = [str(first), *sys.path, str(last), str(Path(__file__).parent)]

    sys.modules[_NAME] = module = ModuleType(_NAME)
    module.__file__ = str(real)
    module.__package__ = ".".join(real.parent.relative_to(root).parts)
    exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    return module


if __name__ == _NAME:
    load_file(Path(os.environ[_PATH_VARIABLE]))
