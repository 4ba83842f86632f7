import pytest

from dtype_reference.dtypes import BUILT_IN
from dtype_spec.errors import NoVerdictError
from dtypeproof.spellings import dtype_name, respelled

SPELLINGS = {
    "bfloat16": "bf16 BF16 BFloat16 torch.bfloat16 jax.numpy.bfloat16",
    "float16": "FP16 f16 half torch.half",
    "float32": "fp32 f32 np.float32",
    "float64": "double f64",
    "bool": "BOOL np.bool_",
    "int4": "i4 INT4",
    "uint8": "u8 ui8",
    "sym_int32": "SYM_INT32",
    "float8_e4m3fn": "e4m3fn f8E4M3FN FLOAT8E4M3FN fp8_e4m3fn",
    "float8_e4m3": "f8E4M3",
    "float8_e5m2": "E5M2 fp8-e5m2",
    "float4_e2m1fn": "e2m1 FLOAT4E2M1 fp4_e2m1",
    "float8_e8m0fnu": "e8m0 FLOAT8E8M0",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_common_spellings(name):
    assert {dtype_name(text) for text in SPELLINGS[name].split()} == {name}


def test_every_name_is_its_own_spelling():
    assert all(dtype_name(name) == name for name in BUILT_IN)


@pytest.mark.parametrize(
    ("text", "message"),
    [("E4M3", "ambiguous"), ("float", "ambiguous"), ("bflaot16", "Did you mean 'bfloat16'")],
)
def test_no_guess_is_made(text, message):
    with pytest.raises(NoVerdictError, match=message):
        dtype_name(text)


def test_a_pattern_is_respelled_only_if_it_matches_nothing(spec):
    assert respelled("bf16", spec) == ["bfloat16"]
    assert respelled("cast/*/BF16/from-fp32", spec) == ["cast/*/bfloat16/from-float32"]
    assert respelled("bf16", spec, ["mine/bf16"]) == ["bf16"]
