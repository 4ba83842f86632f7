"""An area is added by new files alone, and then runs from Python, from C and over the protocol.

Its operation has two operands, a convention of its own, a condition, and a result of any length.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from manual import ROOT

AREA = "conformance/dtype_conformance/areas/toy"
NEW_FILES = {
    "spec/dtype_spec/operations/toy.py": """
        from dtype_spec.arrays import VALUES
        from dtype_spec.calls import Field, Operation
        from dtype_spec.values import TEXT

        TITLE = "toy"
        _order = Field("order", TEXT, default="rising", choices=("rising", "falling"))
        ALL = [
            Operation(
                "in_both",
                "The values that both arrays hold, once each and in order.",
                (Field("a", VALUES), Field("b", VALUES)),
                (Field("values", VALUES, any_length=True),),
                options=(_order,),
                conventions=(_order,),
            )
        ]
        """,
    f"{AREA}/__init__.py": "",
    f"{AREA}/reference.py": """
        import numpy as np

        def in_both(a, b, order="rising"):
            return np.intersect1d(a, b)[:: 1 if order == "rising" else -1]
        """,
    f"{AREA}/area.py": """
        import numpy as np
        from dtype_conformance.area import Area, Conventions
        from dtype_conformance.expectation import Breach
        from dtype_conformance.planning.grids import step
        from dtype_spec.calls import Call

        def multiples(point):
            return (step(point, a=np.arange(n) * 2, b=np.arange(n) * 3) for n in range(1, 30))

        def no_strangers(args, result):
            if strangers := set(result["values"].tolist()) - set(args["b"].tolist()):
                return Breach("a value is not in both", f"`b` lacks {min(strangers)}")

        AREA = Area(
            families={("in_both", "multiples"): multiples},
            conditions={("in_both", "no-strangers"): no_strangers},
            conventions=Conventions(
                probes=lambda op, *_: [Call(op, {"a": np.arange(4), "b": np.arange(4)})],
                subject=lambda *_: "in_both",
            ),
        )
        """,
    "spec/dtype_spec/data/toy.toml": """
        version = 1
        [profile.toy]
        text = "Either order."
        convention = [{ order = ["rising", "falling"] }]
        [rule."toy/exact"]
        text = "The values are those of both arrays."
        source = "This test"
        profiles = ["toy"]
        [rule."toy/no-strangers"]
        text = "No other value comes."
        source = "This test"
        profiles = ["toy"]
        condition = "no-strangers"
        [case."toy/exact/one"]
        rule = "toy/exact"
        calls = [{ op = "in_both", a = [1, 2], b = [2, 3], expect = [2] }]
        [case."toy/no-strangers/one"]
        rule = "toy/no-strangers"
        calls = [{ op = "in_both", a = [1, 2], b = [2, 3] }]
        [grid."toy/exact/multiples"]
        rule = "toy/exact"
        op = "in_both"
        family = "multiples"
        """,
}
# Each gives the values in falling order. With IS_FAULTY, it does not look at `b`.
ADAPTER = """
    def in_both(a, b):
        return a[[bool(IS_FAULTY) or value in b for value in a]][::-1]
    """
SHIM = """
    #include "dtypeproof.h"
    dtp_status dtp_in_both(const int64_t *a, size_t count, const int64_t *b, const int64_t **out,
                           size_t *out_count) {
        static int64_t found[64];
        *out = found;
        *out_count = 0;
        for (size_t i = count; i-- > 0;)
            for (size_t j = 0; j < count; j++)
                if (IS_FAULTY ? j == 0 : a[i] == b[j]) found[(*out_count)++] = a[i];
        return DTP_OK;
    }
    """
PROGRAM = """
    import json, sys, textwrap
    for line in sys.stdin:
        request = json.loads(line)
        if "protocol" in request:
            print(json.dumps({"protocol": 1, "operations": {"in_both": []}}), flush=True)
        for call in request.get("calls", ()):
            a, b = (textwrap.wrap(call["args"][name], 16) for name in "ab")
            result = "".join(item for item in a[::-1] if IS_FAULTY or item in b)
            print(json.dumps({"id": call["id"], "result": result}), flush=True)
    """


@pytest.mark.parametrize("is_faulty", [0, 1])
def test_a_new_area_needs_only_new_files(tmp_path, write, cc, is_faulty):
    for folder in "spec", "conformance":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, text in NEW_FILES.items():
        assert not (tmp_path / name).exists()
        write(name, text)
    for name, text in ("adapter.py", ADAPTER), ("shim.c", SHIM), ("program.py", PROGRAM):
        write(name, text.replace("IS_FAULTY", str(is_faulty)))
    library = cc("libtoy.so", tmp_path / "shim.c")
    folders = [str(tmp_path / "spec"), str(tmp_path / "conformance")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*folders, *sys.path])}
    for target in ["adapter.py"], [str(library)], ["--command", f"{sys.executable} program.py"]:
        command = [sys.executable, "-m", "dtypeproof", "check", *target, "--profile", "toy"]
        done = subprocess.run([*command, "--json", "out.json"], cwd=tmp_path, env=environment)
        report = json.loads((tmp_path / "out.json").read_text())
        assert done.returncode == is_faulty
        assert [r["verdict"] for r in report["results"]] == [("passed", "failed")[is_faulty]] * 3
        assert report["conventions"] == {"in_both order": "falling"}
        assert report["notes"] == []
        notes = [result["example"]["note"] for result in report["results"] if "example" in result]
        assert ("`b` lacks 1" in notes) == is_faulty
        assert all(finding["reproduction"] for finding in report["findings"])
