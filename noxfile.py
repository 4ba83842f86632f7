"""`nox` runs what every change must pass. `nox -l` lists the slower sessions too."""

import os
import shlex
import tomllib
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "imports", "tests"]
nox.options.reuse_venv = "yes"

SLOW_FOLDERS = "audit ci docs files fuzz groups harness mutations reports stochastic sweep"
SLOW_TESTS = [f"tests/{folder}" for folder in SLOW_FOLDERS.split()]
LAST_RELEASE = "1f6a892"
PEERS = (
    "apytypes,bitsandbytes,compressed-tensors,gfloat,gguf,jax,ml-dtypes,mlx,onnxruntime,pyarrow,"
    "litert,safetensors,torch,torchao,transformers,tvm-ffi"
)
# Each core has a process of its own. cli/dtypeproof/threads.py says what more threads would cost.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
AS_USERS_RUN = {"OPENBLAS_NUM_THREADS": None}


def install(session: nox.Session, *requirements: str) -> None:
    # Most modules of the large packages are never imported, so compiling them all is wasted.
    session.install("--no-compile", "--constraint", "constraints.txt", *requirements)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff's rules and format."""
    install(session, "ruff")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")


@nox.session
def types(session: nox.Session) -> None:
    """mypy --strict on the source."""
    install(session, "-e", ".", "mutmut", "mypy", "nox", "pytest")
    session.run("mypy")


@nox.session
def imports(session: nox.Session) -> None:
    """Imports point one way."""
    install(session, "import-linter")
    install(session, "--no-deps", "-e", ".")
    session.run("lint-imports")


@nox.session
def tests(session: nox.Session) -> None:
    """The quick tests, which need only Python and pip."""
    install(session, "-e", ".[dev]")
    quick = ["-n", "auto", *(f"--ignore={folder}" for folder in SLOW_TESTS)]
    session.run("pytest", *(session.posargs or quick))


@nox.session
def slow(session: nox.Session) -> None:
    """The tests that start many processes, or wait for a hang."""
    install(session, "-e", ".[dev]")
    session.run("pytest", "-n", "auto", *SLOW_TESTS)


@nox.session
def conformance(session: nox.Session) -> None:
    """The reference against the spec, as a user runs it."""
    install(session, "-e", ".")
    session.run("dtypeproof", "check", "--profile", "strict")
    session.run(
        "dtypeproof", "check", "--profile", "reference", "-k", "defined/", "-k", "reference/"
    )


@nox.session
def mutants(session: nox.Session) -> None:
    """Each listed mutant is killed by its case, and each kernel fault by some check."""
    install(session, "-e", ".")
    session.run("dtypeproof", "mutate")


@nox.session
def aligned(session: nox.Session) -> None:
    """The listed mutants are killed through a kernel that takes only whole tiles too."""
    install(session, "-e", ".")
    session.run("python", "-m", "tools.aligned_gate", *session.posargs)


@nox.session
def peers(session: nox.Session) -> None:
    """Real libraries against their baselines. Needs mlir-opt-19, mlir-opt-22 and micromamba."""
    install(session, "-e", f".[{PEERS}]", "pytest", "pytest-xdist")
    # Their layers need none of the many packages that they ask for.
    install(session, "--no-deps", "accelerate", "auto-gptq", "autoawq")
    # An environment with nothing of ours in it, for `check --python`.
    old = Path(session.create_tmp(), "old")
    session.run("python", "-m", "venv", str(old))
    pip = str(old / "bin" / "pip")
    releases = "numpy==1.26.4", "ml_dtypes==0.5.3", "onnx==1.21.0", "onnxruntime==1.29.0"
    session.run(pip, "install", "--quiet", *releases, external=True)
    old_python = str(old.absolute() / "bin" / "python")
    llama = Path(session.create_tmp(), "llama").absolute()
    if not llama.exists():
        create = "create", "--quiet", "--yes", "--prefix", str(llama), "--channel", "conda-forge"
        session.run("micromamba", *create, "llama.cpp=9222=cpu*", external=True)
    session.env["GGML_LIBRARY"] = str(llama / "lib" / "libggml-base.so")
    session.run("python", "-m", "tools.peers", old_python, *session.posargs)
    session.run("pytest", "-n", "auto", "tests/peers", env={"OLD_PYTHON": old_python})


@nox.session
def external(session: nox.Session) -> None:
    """The tests that need compilers, Node, qemu, Chromium or Dask. .ci/run installs those."""
    install(session, "-e", ".[dev,dask]", "playwright")
    session.run("pytest", *(session.posargs or ["-n", "auto", "tests/external"]))
    header = Path("conformance/dtype_conformance/c").absolute()
    build = f"cc -O2 -shared -fPIC -I{shlex.quote(str(header))} tiny.c shim.c -lm -o libtiny.so"
    tiny = "--source", "examples/tiny_tensor", "--mutants", "examples/tiny_tensor/mutants.toml"
    session.run("dtypeproof", "mutate", *tiny, "--build", build, "--target", "libtiny.so")


@nox.session
def mutmut(session: nox.Session) -> None:
    """mutmut over the whole reference, with no unexplained survivor."""
    install(session, "-e", ".[dev]")
    session.run("python", "-m", "tools.mutmut_gate", *session.posargs)


@nox.session
def diagnosis(session: nox.Session) -> None:
    """How often a planted fault is named rightly, for docs/appendix/diagnosis.md."""
    install(session, "-e", ".[dev]")
    session.run("python", "-m", "tools.diagnosis_score", *session.posargs)


@nox.session
def titles(session: nox.Session) -> None:
    """How often a fault with no known name is described well, for docs/appendix/diagnosis.md."""
    install(session, "-e", ".[dev]")
    session.run("python", "-m", "tools.diagnosis_score.titles", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """The ratios of docs/appendix/benchmark.md. Run it on a quiet machine."""
    install(session, "-e", ".[gfloat,gguf,ml-dtypes,onnxruntime,safetensors,torch,torchao]")
    last = f"git+{Path.cwd().as_uri()}@{LAST_RELEASE}"
    session.install("--no-deps", "--upgrade", "--target", f"build/{LAST_RELEASE}", last)
    session.run("python", "-m", "tools.bench", *session.posargs, env=AS_USERS_RUN)


@nox.session(reuse_venv=False)
@nox.parametrize("versions", ["oldest", "newest"])
def wheel(session: nox.Session, versions: str) -> None:
    """The wheel, outside the checkout, with its oldest and its newest dependencies."""
    stated = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    oldest = [requirement.replace(">=", "==") for requirement in stated]
    session.install(".", *(oldest if versions == "oldest" else []))
    session.chdir(session.create_tmp())
    # `conformance` and `mutants` run the whole of these, with dependencies that are about as new.
    part = ["-k", "bfloat16"] if versions == "newest" else []
    session.run("dtypeproof", "check", "--profile", "strict", "--html", "report.html", *part)
    session.run("dtypeproof", "check", "numpy")
    session.run("dtypeproof", "mutate", *part, silent=True)
    session.run("dtypeproof", "fuzz", "--seconds", "3")
