"""A sweep on a real Dask cluster, whose processes all listen on loopback."""

import socket

import pytest
from distributed import LocalCluster

# The first call to reach 0x3F900000 kills the Dask worker that made it.
ADAPTER = """
import os, signal
from pathlib import Path
import numpy as np

def cast(source, target, codes):
    mark = Path(__file__).with_name("killed")
    if codes[0] == 0x3F900000 and not mark.exists():
        mark.write_text(str(os.getppid()))
        os.kill(os.getppid(), signal.SIGKILL)
    out = ((codes + 0x7FFF + (codes >> 16 & 1)) >> 16).astype(np.uint16)
    {}
    return out
"""
SWEEP = "--from", "float32", "--to", "bfloat16", "--shard", "64/256"


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as local:
        yield local


def test_a_lost_workers_piece_is_swept_once(cli, write, cluster, tmp_path):
    adapter = write("adapter.py", ADAPTER.format("out[codes == 0x3F900001] = 0"))
    pids = {worker.pid for worker in cluster.workers.values()}
    run = cli("sweep", adapter.name, *SWEEP, "--scheduler", cluster.scheduler_address, report=True)
    assert int((tmp_path / "killed").read_text()) in pids
    assert (run.status, run.report["checked"], run.report["mismatches"]) == (1, 2**24, 1)
    assert run.report["ranges"][0]["first"] == 0x3F900001


def test_a_crash_is_narrowed_on_the_worker(cli, write, cluster):
    write("killed", "")
    adapter = write("adapter.py", ADAPTER.format("if 0x3F012345 in codes: os.abort()"))
    run = cli("sweep", adapter, *SWEEP, "--scheduler", cluster.scheduler_address, report=True)
    assert (run.status, run.report["crash"]["first"]) == (1, 0x3F012345)


def test_a_wrong_answer_counts_though_a_later_input_is_declined(cli, write, cluster):
    write("killed", "")
    lines = "out[codes == 0x3F000001] = 0\n    if codes[0] > 0x3F000000: raise NotImplementedError"
    adapter = write("adapter.py", ADAPTER.format(lines))
    run = cli("sweep", adapter, *SWEEP, "--scheduler", cluster.scheduler_address, report=True)
    assert (run.status, run.report["mismatches"]) == (1, 1)


def test_a_worker_with_another_library_is_refused(cli, write, cluster):
    write("killed", "")
    adapter = write("adapter.py", ADAPTER.format("") + "LIBRARY = str(os.getppid())")
    run = cli("sweep", adapter, *SWEEP, "--scheduler", cluster.scheduler_address)
    assert (run.status, "in one worker" in run.output) == (2, True)


def test_a_scheduler_that_is_not_there_gives_no_verdict(cli):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        run = cli("sweep", *SWEEP, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}")
    assert (run.status, "cannot reach a Dask scheduler" in run.output) == (2, True)
