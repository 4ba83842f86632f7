"""Small models for the tests of `audit`, and faults to plant in any model."""

import json
import shutil
from contextlib import contextmanager

import numpy as np

import dtype_reference as reference
from dtype_reference import files
from dtype_reference.dtypes import lookup_any, struct_of
from dtype_reference.formats.ggml_structs import field_start

HEADS = 4
PROJECTIONS = {
    "self_attn.q_proj": ("attn_q", (64, 128)),
    "self_attn.v_proj": ("attn_v", (64, 128)),
    "mlp.up_proj": ("ffn_up", (96, 128)),
    "mlp.down_proj": ("ffn_down", (128, 96)),
}


def weights(*shape, seed=0):
    """With heavy tails, and rows of unlike sizes."""
    random = np.random.default_rng([seed, *shape])
    sizes = 0.02 * 2 ** random.normal(0, 0.5, (*shape[:-1], 1))
    return (random.standard_t(8, shape) * sizes).astype(np.float32)


def llama(seed=0, layers=3):
    model = {"model.embed_tokens.weight": weights(200, 128, seed=seed)}
    for layer in range(layers):
        for name, (_, shape) in {**PROJECTIONS, "input_layernorm": ("", (128,))}.items():
            own = weights(*shape, seed=1000 * seed + len(model))
            model[f"model.layers.{layer}.{name}.weight"] = own + np.float32(len(shape) == 1)
    return model


def rotary(matrix):
    return matrix.reshape(HEADS, 2, -1, *matrix.shape[1:]).swapaxes(1, 2).reshape(matrix.shape)


def as_llama_cpp(model):
    renamed = {}
    for name, array in model.items():
        _, _, layer, *words, _ = name.split(".") if ".layers." in name else [""] * 4
        short, _ = PROJECTIONS.get(".".join(words), ("attn_norm", ()))
        new_name = f"blk.{layer}.{short}.weight" if layer else "token_embd.weight"
        renamed[new_name] = rotary(array) if short == "attn_q" else array
    return renamed


def stored(array, dtype="float32", **options):
    array = np.ascontiguousarray(array)
    if dtype.startswith("ggml"):
        return dtype, array.shape, reference.ggml_encode(dtype, array.reshape(-1, array.shape[-1]))
    codes = array.view(f"u{array.itemsize}").ravel()
    cast = reference.cast(array.dtype.name, dtype, codes, **options)
    return dtype, array.shape, reference.pack(f"uint{lookup_any(dtype).bits}", cast)


def save(path, model, dtype="float32", config=None):
    """Matrices get the dtype. A tuple is stored as it is."""
    tensors = {
        name: own if isinstance(own, tuple) else stored(own, dtype if own.ndim > 1 else "float32")
        for name, own in model.items()
    }
    path.parent.mkdir(exist_ok=True)
    files.write_tensors(path, path.suffix[1:], tensors)
    if config:
        path.with_name("config.json").write_text(json.dumps(config))
    return path


def copied(path, folder):
    """A file, or a model's folder."""
    return (shutil.copytree if path.is_dir() else shutil.copy)(path, folder / path.name)


@contextmanager
def opened(path, name, item="u1"):
    """A stored tensor, to be changed in place: ggml's as [blocks, bytes], and others in shape."""
    entry = files.read_header(path / "model.safetensors" if path.is_dir() else path).tensors[name]
    data = np.memmap(entry.path, np.uint8, "r+", entry.offset, entry.size)
    if entry.dtype.startswith("ggml"):
        yield data.reshape(-1, sum(struct_of(entry.dtype).fields.values())), entry
    else:
        words = data.view(f"u{entry.size // np.prod(entry.shape)}" if item == "word" else item)
        yield words.reshape(*entry.shape[:-1], -1), entry
    data.flush()


def field(blocks, entry, *names):
    struct = struct_of(entry.dtype)
    name = next(name for name in names if name in struct.fields)
    start = field_start(struct, name)
    return blocks[:, start : start + struct.fields[name]]


def plant_in_ggml(path, name, fault):
    with opened(path, name) as (blocks, entry):
        quants, scales = field(blocks, entry, "qs", "ql"), field(blocks, entry, "d")
        if fault == "swapped-nibbles":
            quants[:] = quants << 4 | quants >> 4
        elif fault == "shifted-scales":
            scales[:] = np.roll(scales, 1, axis=0)
        elif fault == "transposed-scales":
            scales[:] = scales.reshape(entry.shape[0], -1, 2).swapaxes(0, 1).reshape(-1, 2)
        elif fault == "zero-point" and entry.dtype == "ggml_q8_0":
            quants[:] = np.maximum(quants.view(np.int8), -127) - 1
        elif fault == "zero-point":
            quants[:] = np.minimum(quants & 15, 14) + 1 | np.minimum(quants >> 4, 14) + 1 << 4
        elif fault == "factor":
            for own in {"d", "m", "dmin"} & struct_of(entry.dtype).fields.keys():
                field(blocks, entry, own).view(np.float16)[:] *= 2
        elif fault == "lost-tail":
            blocks[-5:] = 0
        elif fault == "lost-blocks":
            blocks[[7, len(blocks) // 2, len(blocks) - 9]] = 0
        elif fault == "other-dtype":
            wide = scales.view(np.float16).astype(np.float32)
            scales.view(np.uint16)[:] = wide.view(np.uint32) >> 16
        elif fault == "not-finite":
            scales.view(np.float16)[11] = np.inf
        else:
            assert fault == "wrong-values"
            quants[[3, 40, 77]] = np.random.default_rng(0).integers(256, size=quants[:3].shape)


def plant_in_scheme(path, codes, scales, fault):
    if fault in ("swapped-nibbles", "zero-point"):
        with opened(path, codes) as (data, _):
            raised = np.minimum(data & 15, 14) + 1 | np.minimum(data >> 4, 14) + 1 << 4
            data[:] = raised if fault == "zero-point" else data << 4 | data >> 4
    elif fault == "lost-tail":
        with opened(path, codes) as (data, _):
            data.reshape(-1)[-data.size // 8 :] = 0
    else:
        with opened(path, scales, "word") as (words, entry):
            if fault == "shifted-scales":
                words[:] = np.roll(words, 1)
            elif fault == "transposed-scales":
                words[:] = words.T.copy().reshape(words.shape)
            elif fault == "other-dtype":
                other = {"float16": "bfloat16", "bfloat16": "float16"}[entry.dtype]
                words[:] = reference.cast(entry.dtype, other, words)
            else:
                assert fault == "factor"
                words[:] = reference.encode(entry.dtype, reference.decode(entry.dtype, words) / 2)


def copy_tensor(path, name, other):
    with opened(path, name) as (data, _), opened(path, other) as (theirs, _):
        data[:] = theirs


def faults(report):
    return {finding.fault: finding.tensors for finding in report.findings}
