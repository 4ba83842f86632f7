"""A built-in adapter's function, written out as the lines of a reproduction."""

import sys
import textwrap

import numpy as np
import pytest

from dtype_conformance import adapters
from dtype_conformance.finding.reproduction.inlining import inlined
from dtype_conformance.finding.reproduction.stand_ins import adapter_with_stand_ins, with_stand_ins
from dtype_reference.dtypes import lookup

HEAD = """
import numpy as np
import absent
from absent.parts import unused, used
from dtype_reference.dtypes import code_type, lookup

LIBRARY = f"absent {absent.__version__}"
TYPES = {"int8": absent.i8, "int4": absent.i4}
"""


@pytest.fixture
def written(write, tmp_path, monkeypatch):
    """The imports and lines of a call of `f`, which is in a second module of an adapter."""
    monkeypatch.setattr(adapters, "__file__", str(tmp_path / "__init__.py"))

    def lines(source):
        write("new/__init__.py", "")
        write("new/area.py", HEAD + textwrap.dedent(source))
        return inlined("result = adapter.f('int4', codes)", adapter_with_stand_ins("new"))

    yield lines
    with_stand_ins.cache_clear()


def test_only_what_the_call_reached_is_written(written):
    imports, body = written(
        """
        def f(dtype, codes, scale=2):
            "Says what it does."
            if dtype not in TYPES or not codes.size:
                raise NotImplementedError(dtype)
            _require_rows(codes.reshape(-1, 2))
            bits = lookup(dtype).bits
            if bits == 8:
                return unused(codes)
            try:
                with np.errstate(all="ignore"):
                    return _wide(used(codes, TYPES[dtype], bits * scale), dtype)
            except absent.Error as error:
                raise ValueError(error) from None

        @absent.cached(size=2)
        def _wide(tensor, dtype):
            from absent.slow import widen
            return widen(tensor).astype(code_type(lookup(dtype)))
        """
    )
    assert imports == [
        "import absent",
        "from absent.parts import used",
        "from absent.slow import widen",
    ]
    assert body == "tensor = used(codes, absent.i4, 8)\nresult = widen(tensor).astype(np.uint8)"


@pytest.mark.parametrize(
    "source",
    [
        # A helper has a local of its caller's name, and is called twice.
        """
        def f(dtype, codes):
            total = codes + 1
            return _twice(codes) + _twice(total) + total
        def _twice(codes):
            total = codes * 2
            codes = codes + total
            return codes
        """,
        # A value that was worked out changes in a loop, and under an `if` on an array.
        """
        def f(dtype, codes):
            total, step = 0, 1
            factor = lookup(dtype).bits
            for code in codes:
                total += code * factor
                if code > 1:
                    factor = 7
            return total + factor + step
        """,
        """
        def f(dtype, codes):
            parts = [lookup(dtype).bits]
            parts.append(codes.sum())
            return parts
        """,
        """
        def f(dtype, codes):
            sign = -1
            steps = map(abs, (-1, -2, -3))
            return sign**codes + [step for step in steps] + np.array(range(3))
        """,
        """
        def f(dtype, codes):
            return codes + 1 if hasattr(np, "no_such_name") else codes.view(f"u{codes.itemsize}")
        """,
    ],
)
def test_the_lines_give_what_the_function_gives(written, source):
    real = {"np": np, "lookup": lookup}
    exec(textwrap.dedent(source), real)
    script = {"np": np, "codes": np.array([1, 2, 3])}
    exec(written(source)[1], script)
    assert np.array_equal(script["result"], real["f"]("int4", np.array([1, 2, 3])))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return lookup(used(codes))", "`lookup` cannot be written"),
        ("return used(LIBRARY)", "`LIBRARY` cannot be written"),
        ("if codes.any():\n        return 1\n    return 2", "a `return` is inside"),
        ("return [_long(row) for row in codes]", "a helper's lines cannot go inside"),
        ("return _any(codes)", "`_any` must name each of its parameters"),
    ],
)
def test_what_cannot_be_written_is_refused(written, body, cause):
    helpers = "def _long(x):\n    y = used(x)\n    return y\ndef _any(*x):\n    return used(*x)\n"
    with pytest.raises(ValueError, match=cause):
        written(f"{helpers}def f(dtype, codes):\n    {body}\n")


def test_nothing_of_the_adapter_takes_effect_here(written, tmp_path):
    mark = tmp_path / "mark"
    written(
        f"""
        import os
        os.mkdir({str(mark)!r})

        def f(dtype, codes):
            return _lazy(), open({str(mark)!r}, "w")

        def _lazy():
            import this
            return 1
        """
    )
    assert not mark.exists()
    assert "this" not in sys.modules
