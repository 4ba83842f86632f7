"""Whatever the reference refuses, it refuses with `ValueError`."""

import numpy as np
import pytest

import dtype_reference as ref

QUANTIZED = {"scale": 1.0, "zero_point": 0}
# A good call of each function: its dtypes, and then the arguments that are spoilt in turn.
CALLS = [
    (ref.quantize, ["int8"], {"reals": [1.0], **QUANTIZED}),
    (ref.quantize, ["sym_int32"], {"reals": [1.0], **QUANTIZED, "value_bits": 8}),
    (ref.dequantize, ["int8"], {"values": [1], **QUANTIZED}),
    (ref.requantize, ["sym3", "sym_int32"], {"values": [1], **QUANTIZED, "value_bits": 8}),
    (ref.choose_quantization, ["sym_int32"], {"reals": [1.0], "value_bits": 8}),
    (ref.pack, ["int4"], {"values": [1]}),
    (ref.unpack, ["int4"], {"data": b"ab", "count": 1, "offset": 0}),
    (ref.pack_into, ["int4"], {"data": bytearray(2), "values": [1], "offset": 0}),
    (ref.repack, ["int4", "int8"], {"data": b"a", "count": 1}),
    (ref.nbytes, ["int4"], {"count": 1}),
    (ref.tensor_nbytes, ["int4"], {"shape": [1]}),
    (ref.Tensor, ["int4"], {"shape": [1]}),
    (ref.field_value, [], {"byte": 1, "start": 0, "end": 1}),
    (ref.cast, ["int8", "int4"], {"codes": [1], "rounding": "up"}),
    (ref.encode, ["bfloat16"], {"values": [1.0]}),
    (ref.decode, ["bfloat16"], {"codes": [1]}),
]
ODD_VALUES = [None, "x", b"a", 2.5, 8.0, 1j, np.nan, 10**400, [1, 2], [None], np.ones(2)]


@pytest.mark.parametrize(("function", "dtypes", "good"), CALLS)
def test_an_odd_argument_is_taken_or_refused_with_a_value_error(function, dtypes, good):
    function(*dtypes, **good)
    for name in good:
        refusals = 0
        for odd in ODD_VALUES:
            try:
                function(*dtypes, **good | {name: odd})
            except ValueError:
                refusals += 1
        assert refusals, name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ref.quantize("int8", [1, 2], [1.0, 2.0], 0), "one scale serves the whole tensor"),
        (lambda: ref.quantize("int8", [1, 2], 1.0, [0, 1]), "zero point .* is not one integer"),
        (lambda: ref.quantize("int8", [1j], 1.0, 0), "expected real numbers"),
        (lambda: ref.nbytes("int4", 2.5), "expected one integer, got 2.5"),
        (lambda: ref.nbytes(["int4"], 2), "a dtype goes by its name"),
        (lambda: ref.tensor_nbytes("int4", 3), "a shape is a sequence"),
        (lambda: ref.unpack("int4", [1], 1), "expected bytes, got list"),
        (lambda: ref.pack_into("int4", b"a", [1]), "read-only"),
    ],
)
def test_the_refusal_of_a_wrong_type_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
