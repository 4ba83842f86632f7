"""What the names of tensors say of their sources.

A name's kind is the name without its numbers, so the tensors of one kind do one job in each layer.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from dtype_conformance.audit.pairing.views import View
from dtype_conformance.audit.reading.tensors import Tensor

# A number that is a whole part of a name, unlike that of fc1.
_NUMBER = re.compile(r"(?<![^./])\d{1,9}(?![^./])")
# llama.cpp's names for the matrices of Llama and its kin. Its other names differ by architecture.
_LLAMA_CPP = {
    "token_embd": "embed_tokens",
    "output": "lm_head",
    "blk.#.attn_q": "layers.#.self_attn.q_proj",
    "blk.#.attn_k": "layers.#.self_attn.k_proj",
    "blk.#.attn_v": "layers.#.self_attn.v_proj",
    "blk.#.attn_output": "layers.#.self_attn.o_proj",
    "blk.#.ffn_gate": "layers.#.mlp.gate_proj",
    "blk.#.ffn_up": "layers.#.mlp.up_proj",
    "blk.#.ffn_down": "layers.#.mlp.down_proj",
}


def kind_of(name: str) -> str:
    return _NUMBER.sub("#", name)


def numbers_in(name: str) -> tuple[int, ...]:
    return tuple(map(int, _NUMBER.findall(name)))


def layer_of(name: str) -> int | None:
    return next(iter(numbers_in(name)), None)


def namesakes(tensors: Iterable[Tensor], sources: Iterable[Tensor]) -> dict[str, Tensor]:
    """The source that has each tensor's name, or that llama.cpp gives its name to."""
    own, theirs = _by_kind(tensors), _by_kind(sources)
    found: dict[str, Tensor] = {}
    for kind, by_number in own.items():
        candidates = theirs.get(kind, {})
        # With fewer layers, those that are left may have new numbers.
        if by_number.keys() == candidates.keys():
            found |= {t.name: candidates[numbers] for numbers, t in by_number.items()}
    return found


def _by_kind(tensors: Iterable[Tensor]) -> dict[str, dict[tuple[int, ...], Tensor]]:
    kinds: dict[str, dict[tuple[int, ...], Tensor]] = defaultdict(dict)
    for tensor in tensors:
        kind = kind_of(tensor.source_name).removeprefix("model.")
        stem = kind.removesuffix(".weight")
        kind = f"{_LLAMA_CPP[stem]}.weight" if stem in _LLAMA_CPP and stem != kind else kind
        kinds[kind][numbers_in(tensor.source_name)] = tensor
    return kinds


def view_by_analogy(
    tensor: Tensor, siblings: Mapping[Tensor, View], sources: Mapping[str, Tensor]
) -> View | None:
    """The view that most sound tensors of its kind have, moved to this tensor's layer."""
    layer = layer_of(tensor.name)
    votes: Counter[object] = Counter()
    views = {}
    for sibling, view in siblings.items():
        own = layer_of(sibling.name)
        if sibling.shape != tensor.shape or any(layer_of(name) != own for name in view.names):
            continue
        names = tuple(_NUMBER.sub(str(layer), name, count=1) for name in view.names)
        shapes = [sources[name].shape for name in names if name in sources]
        if shapes == [sheet.tensor.shape for sheet in view.sheets]:
            pairs = zip(view.sheets, names, strict=True)
            sheets = tuple(sheet._replace(tensor=sources[name]) for sheet, name in pairs)
            key = names, view.first_row, view.first_column, view.shift
            views[key] = replace(view, sheets=sheets, column_factors=None)
            votes[key] += 1
    is_agreed = (view for key, view in views.items() if 2 * votes[key] > len(siblings))
    return next(is_agreed, None)
