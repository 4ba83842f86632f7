"""Literal cases for the reference's `definitions.py`, which no operation of the spec reaches."""

import tomllib
from pathlib import Path
from typing import Any

from tools.mutmut_gate.trial import Effect

from dtype_reference import definitions
from dtype_reference.dtypes import DEFINED

CASES: dict[str, dict[str, Any]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def _define(name: str, keys: dict[str, Any]) -> None:
    define = definitions.define_block if "element" in keys else definitions.define_float
    define(name, **keys)


def effect_on(case: dict[str, Any]) -> Effect:
    """How the reference fails a case, which has either a part of the error or the facts."""
    name = case.get("name", "own")
    try:
        if "part" in case:
            _define("part", case["part"])
        _define(name, case["keys"])
        dtype = DEFINED.pop(name)
        facts = dtype._asdict()
        parts = dtype.format or dtype.block
        got = {
            key: facts[key] if key in facts else getattr(parts, key) for key in case.get("has", {})
        }
    except Exception as error:
        is_expected = type(error) is ValueError and "error" in case and case["error"] in str(error)
        return None if is_expected else "exception"
    return None if got == case.get("has") and dtype.name == name else "wrong answer"
