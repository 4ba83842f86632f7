"""Tables that dtypeproof holds, beside those of their makers."""

import re

import gguf
import numpy as np
from bitsandbytes import functional

from dtype_conformance.areas.bitsandbytes.grids import dynamic_table
from manual import ROOT


def test_the_table_of_nested_scales_is_bitsandbytes_own():
    assert np.array_equal(dynamic_table(), functional.create_dynamic_map().numpy())


def test_the_header_numbers_the_block_types_as_gguf_does():
    header = (ROOT / "conformance/dtype_conformance/c/dtypeproof.h").read_text()
    table = re.search(r"names\[\] = \{(.*?)\};", header, re.S)[1]
    names = re.findall(r'NULL|"\w+"', table)
    for own, (length, _) in gguf.GGML_QUANT_SIZES.items():
        assert length == 1 or names[own] == f'"ggml_{own.name.lower()}"'
