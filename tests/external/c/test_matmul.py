"""The manual's dot product for Q4_0, checked by the manual's own commands."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from manual import ROOT

PAGE = (ROOT / "docs/matmul.md").read_text("utf-8")
FILES = dict(re.findall(r'^```c title="(.+?)"\n(.*?)^```$', PAGE, re.M | re.S))
[COMMANDS] = re.findall(r"^```sh\n(.*?)^```$", PAGE, re.M | re.S)


@pytest.mark.parametrize(("loop", "status"), [("i < k;", 0), ("i < k && i < 4096;", 1)])
def test_it_passes_and_a_row_that_is_cut_short_fails(write, tmp_path, loop, status):
    assert len(FILES["matmul_shim.c"].splitlines()) < 20
    for name, source in FILES.items():
        write(name, source.replace("i < k;", loop))
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(["sh", "-ec", COMMANDS], cwd=tmp_path, env=os.environ | {"PATH": path})
    assert done.returncode == status
