"""`nox` runs what every change must pass. `nox -l` lists the slower sessions too."""

import nox

nox.options.sessions = ["lint", "types", "imports", "tests", "conformance", "mutants"]
nox.options.default_venv_backend = "none"


@nox.session
def lint(session: nox.Session) -> None:
    """ruff's rules and format."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
