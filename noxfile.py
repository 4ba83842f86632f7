"""`nox` runs what every change must pass. `nox -l` lists the slower sessions too."""

import nox

nox.options.sessions = ["lint", "types", "imports", "tests", "conformance", "mutants"]
nox.options.default_venv_backend = "venv"
