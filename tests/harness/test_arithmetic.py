"""Arithmetic from the command line."""

import subprocess
import sys

from manual import ROOT


def test_a_defined_float_is_asked_every_pair(cli, write):
    table = "exponent_bits = 3\nmantissa_bits = 2\nbias = 900\nspecials = 'ieee'"
    write("ours.toml", f"version = 1\n[dtype.ours]\n{table}")
    done = cli("check", "--spec", "ours.toml", "-k", "arithmetic/*/ours/add", report=True)
    by_kind = [r for r in done.report["results"] if r["id"].endswith("/add")]
    assert done.status == 0
    assert sum(r["inputs"] for r in by_kind if r["rule"] != "arithmetic/position") == 64 * 64


def test_two_answers_for_one_pair_are_shown_by_a_reproduction(cli, write, tmp_path):
    adapter = """
        import numpy as np

        def elementwise(operator, dtype, operands):
            a, b = operands.view(np.float16)
            with np.errstate(all="ignore"):
                whole = len(a) // 16 * 16
                return np.append(np.floor(a / b)[:whole], (a // b)[whole:])
        """
    write("ours.py", adapter)
    done = cli("check", "ours.py", "-k", "position/float16/floor_divide", report=True)
    [finding] = done.report["findings"]
    assert finding["title"].startswith("It gives two answers for the same operands of `floor_div")
    command = sys.executable, "-c", finding["reproduction"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    call = finding["example"]["call"]
    assert {int(word, 16) for word in printed.split()} == {*call["expect"], *call["got"]}


def test_a_format_without_a_sign_is_not_asked_to_negate(cli):
    formats, pattern = ROOT / "examples/formats", "arithmetic/*/ue5m3/"
    done = cli("check", "--spec", formats, "-k", pattern, report=True)
    operators = {check.split("/")[3] for check in done.verdicts()}
    assert (done.status, "abs" in operators, "negative" in operators) == (0, True, False)
