"""Run the command line in the test's own process, which saves its start-up."""

import contextlib
import io
from typing import NamedTuple
from unittest import mock

import pytest

from dtypeproof.main import main


class Done(NamedTuple):
    exit_code: int
    stdout: str
    output: str  # stdout and then stderr


def invoke(*words):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["dtypeproof", *map(str, words)]),
        mock.patch("signal.signal"),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as end,
    ):
        main()
    return Done(end.value.code, out.getvalue(), out.getvalue() + err.getvalue())
