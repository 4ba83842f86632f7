"""Adapters may start processes and live in packages, and none of their processes outlives us."""

import os
import select
import shlex
import signal
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

from in_process_cli import invoke

ONE = "-k", "size/bool1/n3"
NBYTES = "def nbytes(dtype, count): return (count + 7) // 8\n"
SPAWNING = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
import dtype_reference
import numpy as np

def widen(codes):
    return codes.astype(np.uint32) << 16

def cast(source, target, codes):
    with ProcessPoolExecutor(1, multiprocessing.get_context({!r})) as pool:
        return pool.submit(widen, codes).result()
"""
# The pipe ends only once this process and its child are both gone.
HANGING = """
import ctypes, subprocess
pipe = open("alive", "w")
subprocess.Popen(["sleep", "60"], stdout=pipe)
print(file=pipe, flush=True)
ctypes.PyDLL(None).sleep(60)  # holds the GIL
"""


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("words", "how"),
    [
        (["check", "hang.py"], signal.SIGKILL),
        (["check", "hang.py"], signal.SIGHUP),
        (["check", "--command", shlex.join([sys.executable, "hang.py"])], signal.SIGKILL),
        (["sweep", "hang.py", "--from", "f16", "--to", "f32"], signal.SIGKILL),
    ],
)
def test_no_process_outlives_the_command(write, words, how):
    write("hang.py", HANGING)
    os.mkfifo("alive")
    with (
        os.fdopen(os.open("alive", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as alive,
        subprocess.Popen(
            [sys.executable, "-m", "dtypeproof", *words],
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        ) as process,
    ):
        assert select.select([alive], [], [], 60)[0]
        assert alive.read(1) == b"\n"
        process.send_signal(how)
        assert select.select([alive], [], [], 20)[0]
        assert alive.read(1) == b""


@pytest.mark.parametrize(("name", "method"), [("numpy.py", "spawn"), ("wave.py", "forkserver")])
def test_an_adapter_can_send_its_own_function_to_a_new_process(write, monkeypatch, name, method):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("bare")
    (packages,) = Path("bare").glob("lib/*/site-packages")
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    write(name, SPAWNING.format(method))
    done = invoke("sweep", name, "--from", "bf16", "--to", "f32", "--python", "bare/bin/python")
    assert done.exit_code == 0, done.output


@pytest.mark.parametrize(
    "line", ["from ..core import nbytes", "from lib.core import nbytes", "from near import nbytes"]
)
def test_an_adapter_can_live_in_a_package(write, line):
    write("lib/__init__.py", "")
    write("lib/tests/__init__.py", "")
    write("lib/core.py", NBYTES)
    write("lib/tests/near.py", NBYTES)
    assert invoke("check", write("lib/tests/adapter.py", line), *ONE).exit_code == 0


def test_a_relative_import_means_the_files_beside_it_and_not_an_installed_copy(write, monkeypatch):
    for folder, text in ("installed", NBYTES), ("checkout", "def nbytes(dtype, count): return 0"):
        write(f"{folder}/lib/__init__.py", "")
        write(f"{folder}/lib/core.py", text)
    monkeypatch.setenv("PYTHONPATH", str(Path("installed").absolute()))
    adapter = write("checkout/lib/adapter.py", "from .core import nbytes")
    assert invoke("check", adapter, *ONE).exit_code == 1


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(write):
    for text, status in (NBYTES, 0), (NBYTES.replace("7", "0"), 1):
        os.utime(write("adapter.py", text), (0, 0))
        assert invoke("check", "adapter.py", *ONE).exit_code == status
