"""docs/dlpack.md runs, and agrees with the spec."""

import re
from pathlib import Path

from dtype_reference import dlpack
from dtype_spec.operations.dlpack import ALL, MASK_ENCODINGS

PAGE = (Path(__file__).parents[2] / "docs" / "dlpack.md").read_text("utf-8")
ADAPTER, MASK_EXAMPLE = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def test_the_adapter_passes(cli, write):
    write("exchange.py", ADAPTER)
    run = cli(*re.search(r"```sh\ndtypeproof (.*)\n", PAGE)[1].split(), report=True)
    assert run.status == 0
    assert run.verdicts()["dlpack/bool/import"] == run.verdicts()["dlpack/bool/export"] == "passed"


def test_the_mask_example_holds():
    names = {}
    exec(MASK_EXAMPLE, names)
    assert names["words"] == b"\xff" * 8 + b"\1\0\0\0"


def test_the_table_of_bools_is_the_references():
    assert list(dlpack.MASK_ENCODINGS) == list(MASK_ENCODINGS)
    for name, (descriptor, _) in dlpack.MASK_ENCODINGS.items():
        length, data = dlpack.convert_mask("bool", name, bytes(65), 65)
        start = re.escape(f"| `{name}` | {tuple(descriptor)}")
        assert re.search(rf"{start}[^|]*\| \[{length}\] \| {len(data)} \|", PAGE)


def test_it_names_every_rule_and_operation(spec):
    rules = [name for name in spec.rules if name.startswith("dlpack/")]
    assert [name for name in rules if f"`{name}" not in PAGE] == []
    for operation in ALL:
        row = re.search(rf"^\| `{operation.name}` .*", PAGE, re.MULTILINE)[0]
        fields = [*operation.parameters, *(field.name for field in operation.results)]
        assert re.findall(r"`(\w+)`", row)[1:] == fields
