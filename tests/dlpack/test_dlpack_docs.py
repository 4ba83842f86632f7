"""The tables of docs/dlpack.md agree with the spec."""

import re
from pathlib import Path

from dtype_reference.dlpack import descriptors
from dtype_spec.operations.dlpack import ALL, MASK_ENCODINGS

PAGE = (Path(__file__).parents[2] / "docs" / "dlpack.md").read_text("utf-8")


def test_the_table_of_bools_is_the_references():
    assert list(descriptors.MASK_ENCODINGS) == list(MASK_ENCODINGS)
    for name, (descriptor, _) in descriptors.MASK_ENCODINGS.items():
        length, data = descriptors.convert_mask("bool", name, bytes(65), 65)
        start = re.escape(f"| `{name}` | {tuple(descriptor)}")
        assert re.search(rf"{start}[^|]*\| \[{length}\] \| {len(data)} \|", PAGE)


def test_it_names_every_rule_and_operation(spec):
    rules = [name for name in spec.rules if name.startswith("dlpack/")]
    assert [name for name in rules if f"`{name}" not in PAGE] == []
    for operation in ALL:
        row = re.search(rf"^\| `{operation.name}` .*", PAGE, re.MULTILINE)[0]
        fields = [*operation.parameters, *(field.name for field in operation.results)]
        assert re.findall(r"`(\w+)`", row)[1:] == fields
