"""Conversions of a real model, each made by its own library."""

import importlib
import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import gguf
import torch
from safetensors.torch import save_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = Path(__file__).parents[2] / "README.md"
GROUP = 64


def linears(weights):
    return [name.removesuffix(".weight") for name in weights if name.endswith("_proj.weight")]


def save(folder, tensors, **config):
    folder.mkdir()
    save_file({name: t.contiguous() for name, t in tensors.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def activations(source, layers):
    """The inputs of each linear layer, as [tokens, inputs]."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(
        source, num_hidden_layers=layers, dtype=torch.float32
    ).model
    seen = {}
    for name, module in model.named_modules(prefix="model"):
        if name.endswith("_proj"):
            module.register_forward_pre_hook(lambda _, x, name=name: seen.update({name: x[0][0]}))
    tokens = AutoTokenizer.from_pretrained(source)(TEXT.read_text("utf-8"), return_tensors="pt")
    with torch.no_grad():
        model(tokens.input_ids[:, :512])
    return seen


def to_gguf(path, weights, config):
    """In bfloat16, with llama.cpp's names and its order of the rows of Q and K."""
    layers = len(linears(weights)) // 7
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, tensor in weights.items():
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).flatten(0, 2)
        new_name = names.get_name(name, try_suffixes=[".weight"])
        if tensor.ndim == 1:
            writer.add_tensor(new_name, tensor.float().numpy())
        else:
            data = tensor.contiguous().view(torch.uint8).numpy()
            writer.add_tensor(new_name, data, raw_dtype=gguf.GGMLQuantizationType.BF16)
    return written(writer, path)


def to_importance_matrix(path, inputs):
    """As llama-imatrix writes it: the sum of each input's squares, and their count."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_type("imatrix")
    writer.add_array("imatrix.datasets", [TEXT.name])
    writer.add_uint32("imatrix.chunk_count", 1)
    writer.add_uint32("imatrix.chunk_size", 512)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, len(inputs) // 7)
    for name, x in inputs.items():
        own = f"{names.get_name(name)}.weight"
        writer.add_tensor(f"{own}.in_sum2", x.square().sum(0, keepdim=True).numpy())
        writer.add_tensor(f"{own}.counts", torch.tensor([[float(len(x))]]).numpy())
    return written(writer, path)


def written(writer, path):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def llama_cpp(program, *arguments):
    path = Path(os.environ["GGML_LIBRARY"]).parents[1] / "bin" / program
    subprocess.run([path, *map(str, arguments)], check=True, capture_output=True)


def _inside(package, *modules):
    """Without the packages' own __init__, which import models that today's transformers lacks."""
    for name in package, *modules[:-1]:
        if name not in sys.modules:
            sys.modules[name] = importlib.util.module_from_spec(importlib.util.find_spec(name))
    return importlib.import_module(modules[-1])


def _linear(weight):
    layer = torch.nn.Linear(*weight.shape[::-1], bias=False)
    layer.weight.data = weight.float()
    return layer


def to_gptq(folder, weights, inputs, bits=4, reorders=True, symmetric=False):
    """GPTQ itself, which moves weights to cancel the errors of those before them."""
    algorithm = _inside("auto_gptq", "auto_gptq.quantization.gptq")
    layers = _inside("auto_gptq", "auto_gptq.nn_modules.qlinear.qlinear_cuda")
    tensors = dict(weights)
    for name in linears(weights):
        linear = _linear(tensors.pop(f"{name}.weight"))
        gptq = algorithm.GPTQ(linear)
        gptq.quantizer.configure(bits, perchannel=True, sym=symmetric)
        gptq.add_batch(inputs[name], None)
        with torch.no_grad(), mock.patch("torch.cuda.synchronize"):
            scales, zeros, groups = gptq.fasterquant(group_size=GROUP, actorder=reorders)
        layer = layers.QuantLinear(bits, GROUP, *linear.weight.shape[::-1], bias=False)
        layer.pack(linear, scales, zeros, groups)
        layer.scales = layer.scales.half()
        tensors |= {f"{name}.{part}": t for part, t in layer.state_dict().items()}
    settings = {"quant_method": "gptq", "bits": bits, "group_size": GROUP, "desc_act": reorders}
    return save(folder, tensors, quantization_config=settings)


def to_awq(folder, weights, inputs):
    """Each input is scaled by the root of its mean size, as at the middle of AWQ's search."""
    gemm = _inside("awq", "awq.modules.linear", "awq.modules.linear.gemm")
    tensors = {name: tensor.float() for name, tensor in weights.items()}
    feeds = {
        "input_layernorm": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        "post_attention_layernorm": ["mlp.gate_proj", "mlp.up_proj"],
        "mlp.up_proj": ["mlp.down_proj"],
    }
    for layer in sorted({".".join(name.split(".")[:3]) for name in linears(weights)}):
        for before, after in feeds.items():
            factors = inputs[f"{layer}.{after[0]}"].abs().mean(0).sqrt().clamp(min=1e-4)
            factors /= (factors.max() * factors.min()).sqrt()
            own = tensors[f"{layer}.{before}.weight"]
            own /= factors if own.ndim == 1 else factors[:, None]
            for name in after:
                tensors[f"{layer}.{name}.weight"] *= factors
    for name in linears(weights):
        weight = tensors.pop(f"{name}.weight")
        groups = weight.reshape(len(weight), -1, GROUP)
        low, high = groups.amin(2, keepdim=True), groups.amax(2, keepdim=True)
        scales = ((high - low).clamp(min=1e-5) / 15).half().float()
        zeros = (-low / scales).round().clamp(0, 15)
        rounded = (((groups / scales).round() + zeros).clamp(0, 15) - zeros) * scales
        scales, zeros = (part[..., 0].T.contiguous() for part in (scales, zeros))
        linear = _linear(rounded.reshape(weight.shape))
        packed = gemm.WQLinear_GEMM.from_linear(linear, 4, GROUP, scales=scales, zeros=zeros)
        tensors |= {f"{name}.{part}": t for part, t in packed.state_dict().items()}
    tensors = {name: t.half() if t.is_floating_point() else t for name, t in tensors.items()}
    settings = {"quant_method": "awq", "bits": 4, "group_size": GROUP, "version": "gemm"}
    return save(folder, tensors, quantization_config=settings)


def to_mlx(folder, weights, bits=4, group_size=GROUP, mode="affine"):
    import mlx.core as mx

    arrays = {name: mx.array(t.float().numpy()).astype(mx.bfloat16) for name, t in weights.items()}
    for name in linears(weights):
        parts = mx.quantize(arrays[f"{name}.weight"], group_size, bits, mode=mode)
        arrays |= {f"{name}.{n}": p for n, p in zip(("weight", "scales", "biases"), parts)}  # noqa: B905
    folder.mkdir()
    mx.save_safetensors(str(folder / "model.safetensors"), arrays)
    settings = {"bits": bits, "group_size": group_size, "mode": mode}
    (folder / "config.json").write_text(json.dumps({"quantization": settings}))
    return folder


def to_bitsandbytes(folder, weights, kind="nf4", nested=True, block=GROUP):
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")
    from bitsandbytes.functional import quantize_4bit

    tensors = dict(weights)
    for name in (f"{name}.weight" for name in linears(weights)):
        options = {"blocksize": block, "quant_type": kind, "compress_statistics": nested}
        tensors[name], state = quantize_4bit(weights[name], **options)
        tensors |= {f"{name}.{part}": t.clone() for part, t in state.as_dict(packed=True).items()}
    return save(folder, tensors, quantization_config={"quant_method": "bitsandbytes"})


def to_compressed_tensors(folder, weights, preset, format):
    from compressed_tensors.compressors import BaseCompressor
    from compressed_tensors.quantization import preset_name_to_scheme
    from compressed_tensors.quantization.utils import calculate_qparams, generate_gparam

    scheme = preset_name_to_scheme(preset, ["Linear"])
    own = scheme.weights
    if own.group_size == 128:  # which does not divide this model's 576 inputs
        own.group_size = GROUP
    tensors = dict(weights)
    for name in linears(weights):
        weight = tensors.pop(f"{name}.weight")
        whole = weight.shape if own.strategy == "tensor" else (1, own.group_size or weight.shape[1])
        tiles = torch.stack([weight, -weight]).float()
        tiles = torch.nn.functional.max_pool2d(tiles, own.block_structure or whole, ceil_mode=True)
        high, low = tiles[0].to(weight.dtype), -tiles[1].to(weight.dtype)
        state = {"weight": weight}
        if own.strategy == "tensor_group":
            state["weight_global_scale"] = generate_gparam(low.min(), high.max())
        scales, zeros = calculate_qparams(low, high, own, state.get("weight_global_scale"))
        state |= {"weight_scale": scales, "weight_zero_point": zeros}
        state = BaseCompressor.get_value_from_registry(format).compress(state, scheme)
        tensors |= {f"{name}.{part}": t for part, t in state.items()}
    groups = {"group_0": json.loads(scheme.model_dump_json())}
    settings = {"quant_method": "compressed-tensors", "format": format, "config_groups": groups}
    return save(folder, tensors, quantization_config=settings)
