"""No file is left behind, however a run ends."""

import os
import signal
import subprocess
import sys
import time

import pytest

ADAPTER = """
    import os, pathlib, time

    def save_tensors(format, path, tensors):
        pathlib.Path(path).write_text("half a file")
        pathlib.Path("called").write_text(path)
        os.abort() if os.environ["CRASHES"] else time.sleep(600)
    """


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("ending", [None, signal.SIGINT, signal.SIGKILL])
def test_no_file_is_left(tmp_path, write, ending):
    temporary, called = tmp_path / "a b*", tmp_path / "called"
    temporary.mkdir()
    bystander = write("a b*/dtypeproof-of-another-run", "")
    environment = os.environ | {"TMPDIR": str(temporary), "CRASHES": "" if ending else "1"}
    command = [sys.executable, "-m", "dtypeproof", "check", write("adapter.py", ADAPTER)]
    command += ["-k", "file/save/npy/matrix"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as run:
        wait_for(lambda: called.exists() and called.read_text())
        if ending:
            assert len(list(temporary.iterdir())) == 2
            run.send_signal(ending)
    assert called.read_text().startswith(str(temporary))
    if ending == signal.SIGKILL:  # which leaves it to the watchdog
        wait_for(lambda: len(list(temporary.iterdir())) == 1)
    assert list(temporary.iterdir()) == [bystander]
