"""A sound conversion is never accused, and each of its tensors is really compared."""

import numpy as np
import pytest

import dtypeproof
from audit_models import as_llama_cpp, faults, llama, rotary, save, stored, weights

RANDOM = np.random.default_rng(1)
A, B = weights(128, 96), weights(64, 96)
SQUARE, EXPERTS = weights(64, 64), weights(3, 64, 96)
VECTOR = weights(128)
DTYPES = ["float16", "ggml_q8_0", "ggml_q4_0"]


@pytest.fixture
def audit(tmp_path):
    def run(model, source, dtype="float16"):
        file = save(tmp_path / "file.gguf", model, dtype)
        return dtypeproof.audit(file, save(tmp_path / "source" / "model.safetensors", source))

    return run


@pytest.mark.parametrize(
    "dtype", ["bfloat16", *(f"ggml_{n}" for n in ("q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "mxfp4"))]
)
def test_the_error_is_the_one_that_the_format_should_give(audit, dtype):
    report = audit(as_llama_cpp(llama()), llama(), dtype)
    assert report.ok, report
    assert report.summary["passed"] == len(llama())
    ratios = [t.error / t.expected for t in report.tensors if t.dtype == dtype]
    assert len(ratios) == 13
    assert 0.75 < min(ratios) <= max(ratios) < 1.15


MOVES = {
    "renamed": ({"x": A, "y": B}, {"b": B, "a": A}, None),
    "transposed": ({"a": A.T}, {"a": A}, "transposed"),
    "square": ({"x": SQUARE.T}, {"a": SQUARE}, "transposed"),
    "each expert": ({"a": EXPERTS.swapaxes(1, 2)}, {"a": EXPERTS}, "transposed"),
    "reshaped": ({"a": A.reshape(64, 192)}, {"a": A}, "reshaped"),
    "rotary": ({"x": rotary(A)}, {"a": A}, "permuted by rows"),
    "rotary undone": ({"a": A}, {"a": rotary(A)}, "permuted by rows"),
    "shuffled": ({"a": RANDOM.permutation(A)}, {"a": A}, "permuted by rows"),
    "shuffled and renamed": ({"x": RANDOM.permutation(A)}, {"a": A}, "permuted by rows"),
    "half shuffled": ({"a": np.r_[A[:64], A[:63:-1]]}, {"a": A}, "permuted by rows"),
    "columns": ({"a": RANDOM.permutation(A, axis=1)}, {"a": A}, "permuted by columns"),
    "split": ({"q": A[:64], "k": A[64:96], "v": A[96:]}, {"qkv": A}, "split"),
    "split and rotary": ({"q": rotary(A[:64]), "k": rotary(A[64:])}, {"qk": A}, "split"),
    "split and transposed": ({"q": A.T[:32], "k": A.T[32:]}, {"qk": A}, "split"),
    "split by columns": ({"l": A[:, :32], "m": A[:, 32:64], "r": A[:, 64:]}, {"a": A}, "split"),
    "interleaved": ({"gate": A[::2], "up": A[1::2]}, {"gate_up": A}, "split"),
    "stacked": ({"ab": np.r_[A, B]}, {"a": A, "b": B}, "stacked"),
    "side by side": ({"ab": np.c_[B, SQUARE]}, {"a": SQUARE, "b": B}, "stacked"),
    "experts": ({"all": EXPERTS}, {f"e.{n}.w": EXPERTS[n] for n in range(3)}, "stacked"),
    "tied": ({"a": A, "head": A}, {"a": A}, "tied"),
    "padded": ({"a": np.r_[A, 0 * A[:4]]}, {"a": A}, "padded"),
    "shifted": ({"a": A, "n": VECTOR + 1}, {"a": A, "norm": VECTOR}, "shifted by 1"),
    "rotary bias": ({"a": A, "x": rotary(VECTOR)}, {"a": A, "b": VECTOR}, "permuted"),
    "split bias": ({"a": A, "q": VECTOR[:64], "k": VECTOR[64:]}, {"a": A, "b": VECTOR}, "split"),
    "joined bias": ({"a": A, "b": VECTOR}, {"a": A, "q": VECTOR[:64], "k": VECTOR[64:]}, "stacked"),
    "decay": ({"a": A, "x": -np.exp(VECTOR)}, {"a": A, "A_log": VECTOR}, "-exp"),
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("move", MOVES)
def test_what_a_converter_may_do_is_a_note(audit, move, dtype):
    model, source, note = MOVES[move]
    report = audit(model, source, dtype)
    assert report.ok, report
    assert report.summary["passed"] == len(model), report
    assert note in " ".join(report.notes) if note else not report.notes


@pytest.mark.parametrize("move", MOVES)
def test_a_moved_tensor_is_still_judged(audit, move):
    model, source, _ = MOVES[move]
    name = list(model)[-1]
    broken = model[name].copy()
    broken.reshape(-1)[broken.size // 2 + 5] = 9
    report = audit(model | {name: broken}, source)
    if move in ("rotary bias", "split bias"):  # nothing else tells where so short a vector is from
        assert report.summary["not paired"] == 1
    else:
        assert faults(report) == {"wrong-values": [name]}


@pytest.mark.parametrize("dtype", DTYPES)
def test_awq_moves_a_factor_from_one_layer_to_the_next(audit, dtype):
    first, second = (2 ** RANDOM.normal(0, 0.7, n).astype(np.float32) for n in (96, 128))
    source = {"norm": 1 + weights(96), "up": A, "down": weights(96, 128), "other": B}
    model = source | {"norm": source["norm"] / first, "up": A * first / second[:, None]}
    model["down"] = source["down"] * second
    report = audit(model, source, dtype)
    assert report.ok, report
    assert report.summary["passed"] == 4
    assert "3 tensors are rescaled by channel" in report.notes[0]


def test_two_norms_may_have_nearly_the_same_factors(audit):
    first = 2 ** RANDOM.normal(0, 0.7, 96).astype(np.float32)
    second = 3 * first * 2 ** RANDOM.normal(0, 0.05, 96).astype(np.float32)
    source = {"q": A, "up": B, "one": 1 + weights(96), "two": 1 + weights(96, seed=1)}
    model = {"q": A * first, "up": B * second}
    model |= {"one": source["one"] / first, "two": source["two"] / second}
    assert audit(model, source, "ggml_q8_0").summary["passed"] == 4
    assert faults(audit(model | {"q": 2 * A * first}, source, "ggml_q8_0")) == {"factor": ["q"]}


def test_factors_for_columns_that_nothing_cancels_are_counted(audit):
    factors = 2 ** RANDOM.normal(0, 0.7, 96).astype(np.float32)
    report = audit({"a": A * factors, "b": B}, {"a": A, "b": B}, "ggml_q8_0")
    assert report.summary["not paired"] == 1


def test_a_factor_for_each_row_that_nothing_cancels_is_a_fault(audit):
    factors = 2 ** RANDOM.normal(0, 0.7, (128, 1)).astype(np.float32)
    report = audit({"a": A * factors, "b": B}, {"a": A, "b": B}, "ggml_q8_0")
    assert faults(report) == {"wrong-values": ["a"]}


@pytest.mark.parametrize("change", [lambda x: 3 * x, lambda x: weights(*x.shape, seed=9)])
def test_what_every_layer_shows_is_counted_and_not_accused(audit, change):
    model = {name: change(x) if "up_proj" in name else x for name, x in llama().items()}
    report = audit(model, llama(), "ggml_q8_0")
    assert report.ok, report
    assert report.headline.endswith("3 tensors could not be paired")


def test_layers_may_be_dropped_and_numbered_anew(audit):
    kept = {name: x for name, x in llama().items() if ".0." not in name}
    model = {name.replace(".1.", ".0.").replace(".2.", ".1."): x for name, x in kept.items()}
    report = audit(model, llama())
    assert report.ok, report
    assert report.summary["passed"] == len(model)


def test_a_late_layer_may_be_dropped(audit):
    source = llama(layers=6)
    kept = {name: x for name, x in source.items() if ".4." not in name}
    assert audit({name.replace(".5.", ".4."): x for name, x in kept.items()}, source).ok


def test_float64_may_be_rounded_twice(tmp_path):
    wide = A.astype(np.float64)
    wide[0, :2] = 1 + 2.0**-11 + 2.0**-40, 1 + 2.0**-11 + 2.0**-41
    source = save(tmp_path / "source.safetensors", {"a": stored(wide, "float64")})
    file = save(tmp_path / "file.safetensors", {"a": wide.astype(np.float32)}, "float16")
    report = dtypeproof.audit(file, source)
    assert (report.ok, report.tensors[0].cast) == (True, "by way of float32")


def test_a_mask_is_no_fault(audit, tmp_path):
    mask = np.triu(np.full((8, 8), -np.inf, np.float32), 1)
    least = np.maximum(mask, np.finfo(np.float32).min)
    odd = np.array([[1, np.nan], [np.inf, 2]], np.float32)
    source = {"a": A, "mask": mask, "least": least, "odd": odd}
    assert audit(source, source).summary["passed"] == 4
    assert faults(dtypeproof.audit(tmp_path / "file.gguf")) == {"not-finite": ["odd"]}


@pytest.mark.parametrize(
    "dtype", ["ggml_q4_0", "ggml_q4_1", "ggml_q8_0", "ggml_nvfp4", "ggml_tq2_0"]
)
def test_hard_weights(audit, dtype):
    """Zeros, constants, outliers, and rows too small for a scale in float16."""
    hard = weights(64, 256) * np.logspace(-12, 2, 64, dtype=np.float32)[:, None]
    hard[3], hard[40], hard[50, ::37], hard[51] = 0, 0.37, 90, np.abs(hard[51]) + 5
    assert audit({"a": hard}, {"a": hard}, dtype).ok


def test_scalars_integers_and_empty_tensors(tmp_path):
    model = {"a": A, "one": np.array(2.5, np.float32), "none": np.zeros((0, 4), np.float32)}
    model["ids"] = stored(np.arange(2**62, 2**62 + 8), "int64")
    file = save(tmp_path / "file.safetensors", model)
    assert dtypeproof.audit(file, file).summary["passed"] == 4


def test_codes_of_an_unknown_scheme_are_counted(tmp_path):
    codes = stored(np.round(A * 500), "int8")
    model = {"a.weight": codes, "a.SCB": VECTOR, "b.weight": B}
    model |= {"c.weight": stored(A * 500, "float8_e4m3fn"), "c.own_scale": VECTOR[:1]}
    source = save(tmp_path / "source.safetensors", {"a.weight": A, "b.weight": B, "c.weight": A})
    report = dtypeproof.audit(save(tmp_path / "file.safetensors", model), source)
    assert report.ok, report
    assert report.headline.endswith(
        "2 tensors could not be paired, and 2 tensors could not be decoded"
    )
