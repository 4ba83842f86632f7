"""The rows on `dtypeproof check`."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tools.bench.measures import Row, in_turns, wall_seconds

from dtype_conformance.session import Session
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_spec.calls import Answer, Call
from dtype_spec.loader import load_spec

HERE = Path(__file__).parent
LAST_RELEASE = "1f6a892"
CHECK = sys.executable, "-m", "dtypeproof", "check"
# `nox -s bench` installs that release here. It runs with the same Python and libraries.
OLD_CHECK = "env", f"PYTHONPATH={HERE.parents[1] / 'build' / LAST_RELEASE}", *CHECK


def checks() -> Iterator[Row]:
    # First, as a child starts with its parent's peak, and this process is still small.
    work = "`check` of the reference, peak memory"
    yield Row(work, "the most allowed", _run(CHECK), 250, "at most", 1, "MB")
    for subject, target, ratio in [
        ("every cast of ml_dtypes", str(HERE / "all_casts.py"), 0.6),
        ("an int8 `quantize_tensor` alone", str(HERE / "int8_only.py"), 0.5),
        ("torch", "torch", 1),
        ("onnxruntime", "onnxruntime", 1),
        ("the reference", "reference", 1),
    ]:
        walls = walls_of([*CHECK, target], [*OLD_CHECK, target])
        yield Row(f"`check` of {subject}, wall time", LAST_RELEASE, *walls, "at most", ratio)


def overhead() -> Iterator[Row]:
    with replay_of("torch") as replay:
        walls = walls_of([*CHECK, "torch"], replay)
    yield Row("`check torch`, wall time", "its import and its calls", *walls, "at most", 2)
    walls = walls_of([*CHECK, "-k", "size/bool1/n3"], [sys.executable, "-c", "import numpy"])
    yield Row("one check, wall time", "`import numpy`", *walls, "at most", 3)


def blocks() -> Iterator[Row]:
    """What the checks of block formats add to the library's own time, with their diagnosis."""
    for adapter in "gguf", "torchao":
        with replay_of(adapter, ["block/", "ggml/"]) as replay:
            ours, theirs = walls_of([*CHECK, adapter, "-k", "block/", "-k", "ggml/"], replay)
        work = f"`check {adapter}` on block formats, wall time"
        yield Row(work, "its import and its calls", ours, theirs, "adds at most", 3)


def files() -> Iterator[Row]:
    """What the checks of tensor files add to the library's own time, with their diagnosis."""
    for adapter in "onnx", "safetensors-torch", "gguf", "mlx":
        with replay_of(adapter, ["file/"]) as replay:
            ours, theirs = walls_of([*CHECK, adapter, "-k", "file/"], replay)
        work = f"`check {adapter}` on tensor files, wall time"
        yield Row(work, "its import and its calls", ours, theirs, "adds at most", 3)


def stochastic() -> Iterator[Row]:
    pattern = "stochastic/*/bfloat16/from-float32"
    with replay_of("torchao", [pattern]) as replay:
        ours, theirs = walls_of([*CHECK, "torchao", "-k", pattern], replay)
    work = "`check torchao` on stochastic rounding to bfloat16, wall time"
    yield Row(work, "its import and its calls", ours, theirs, "adds at most", 2)


def source_mutants() -> Iterator[Row]:
    """tiny's seven mutants, with the exported self-test as the user's own tests."""
    root = HERE.parents[1]
    tiny, header = root / "examples/tiny_tensor", root / "conformance/dtype_conformance/c"
    with tempfile.TemporaryDirectory() as folder:
        source = shutil.copytree(tiny, Path(folder, "tiny"))
        shutil.copy(header / "dtypeproof.h", source)
        _run([*CHECK[:-1], "export", "--profile", "odt", "--c", str(source / "selftest.c")])
        build, test = "cc -O2 -Dexit=dtp_selftest_exit *.c -lm -o selftest", "./selftest"
        flags = "--mutants", str(source / "mutants.toml"), "--build", build, "--test", test
        ours = [*CHECK[:-1], "mutate", "--source", str(source), *flags, "--jobs", "1"]
        bare = ["sh", "-c", f'cd "$0"; for run in $(seq 8); do {build}; {test}; done', str(source)]
        walls = walls_of(ours, bare)
    work = "`mutate --source` of seven mutants, `--jobs 1`, wall time"
    yield Row(work, "eight builds and test runs", *walls, "at most", 1.1)


def walls_of(ours: Sequence[str], theirs: Sequence[str]) -> tuple[float, float]:
    return in_turns(*(partial(wall_seconds, partial(_run, command)) for command in (ours, theirs)))


@contextmanager
def replay_of(adapter: str, pattern: list[str] | None = None) -> Iterator[list[str]]:
    """A command that makes the calls that the library answers in a check, and judges nothing."""
    with _Recorder(find_target(adapter)) as recorder, tempfile.TemporaryDirectory() as folder:
        recorder.folder = folder
        Session(recorder, load_spec()).report(pattern)
        calls = Path(folder, "calls")
        calls.write_bytes(pickle.dumps(recorder.answered))
        yield [sys.executable, str(HERE / "replay.py"), adapter, str(calls)]


class _Recorder(Process):
    answered: tuple[Call, ...] = ()
    folder = ""  # where the calls' files are kept

    def ask(self, calls: Sequence[Call]) -> Iterator[Answer]:
        pairs = list(zip(super().ask(calls), calls, strict=False))
        self.answered += tuple(self._kept(c) for answer, c in pairs if answer.status == "result")
        return (answer for answer, _ in pairs)

    def _kept(self, call: Call) -> Call:
        """A call's file is removed after it. A link keeps it, and keeps it sparse."""
        if "path" not in call.args:
            return call
        path, own = Path(call.args["path"]), tempfile.mkdtemp(dir=self.folder)
        shutil.copytree(path.parent, own, copy_function=os.link, dirs_exist_ok=True)
        return Call(call.op, call.args | {"path": str(Path(own, path.name))})


def _run(command: Sequence[str]) -> float:
    """Run it, and return the peak memory of its largest process in MB."""
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"this gave no verdict, so it has no time: {' '.join(command)}")
    return usage.ru_maxrss * 1024 / 1e6
