"""Loaders and savers of tensor files, in C and in Node."""

import shutil
import subprocess
from pathlib import Path

import pytest

from manual import ROOT, shell

SHIM = Path(__file__).parent / "files.c"


def failures(run):
    return {id_ for id_, verdict in run.verdicts().items() if verdict in ("failed", "crashed")}


def test_a_sound_shim_passes(cc, check):
    results = check(cc("files.so", SHIM), "file/*/npy")
    assert [result for result in results.values() if result.is_failure] == []
    passed = {id_ for id_, result in results.items() if result.verdict == "passed"}
    assert {
        "file/load/npy/shapes/empty",
        "file/load/npy/high-ranks/rank-32",
        "file/rows/npy/float32",
        "file/far/npy/rows/past-4GiB",
        "file/damage/npy/cut-short",
        "file/save/npy/shapes/large",
        "file/structure/npy/header-lengths",
    } <= passed
    assert results["file/view/npy/transposed"].verdict == "unsupported"


@pytest.mark.parametrize(
    ("fault", "check_id", "title", "printed"),
    [
        (1, "file/damage/npy/last-byte", "It gives zeros", "status 0: float32 1 0x0 0x0 0x80 0x0"),
        (
            2,
            "file/save/npy/vector",
            "It breaks when asked to save",
            "caused by a READ memory access",
        ),
        (3, "file/save/npy/vector", "without its comma", "28 31 29 7d"),
    ],
)
def test_a_fault_is_found_and_its_reproduction_shows_it(
    cc, cli, write, tmp_path, fault, check_id, title, printed
):
    run = cli("check", cc("files.so", SHIM, f"-DFAULT={fault}"), "-k", check_id, report=True)
    [finding] = run.report["findings"]
    assert (failures(run), title in finding["title"]) == ({check_id}, True)
    source = write("repro.c", finding["reproduction"])
    program = cc("repro", source, SHIM, f"-DFAULT={fault}", "-fsanitize=address", "-std=gnu99")
    done = subprocess.run([program], cwd=tmp_path, capture_output=True, text=True)
    assert printed in done.stdout + done.stderr


def test_the_node_example(cli, tmp_path):
    shutil.copytree(ROOT / "examples/files", tmp_path, dirs_exist_ok=True)
    subprocess.run(["npm", "install", "--no-audit", "--no-fund"], cwd=tmp_path, check=True)
    run = cli("check", "--command", "node adapter.mjs", "--baseline", "npyjs.toml", report=True)
    assert run.status == 0, run.output
    [finding] = [f for f in run.report["findings"] if "file/damage/npy/cut-short" in f["checks"]]
    assert '"result":{"dtype":"float32"' in shell(finding["reproduction"], tmp_path).stdout
