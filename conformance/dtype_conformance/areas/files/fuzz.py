"""Files of any few tensors, with any names and shapes, and cut short anywhere."""

from hypothesis import strategies as st
from hypothesis.strategies import DrawFn

from dtype_conformance.area import Fuzzing, Strategies
from dtype_conformance.areas.files import inputs, loading, saving
from dtype_conformance.areas.files.inputs import Tensors, tensor
from dtype_reference.files.header import Tensor
from dtype_spec.calls import Step
from dtype_spec.model import GridPoint

_labels = st.integers(0, 2**32).map(str)
_plain_names = st.from_regex(r"[a-z][a-z0-9_.]{0,30}", fullmatch=True)
# These fit GGUF's 63 bytes.
_NAMES = {
    "odd-names": st.text(
        st.characters(min_codepoint=32, max_codepoint=126), min_size=1, max_size=9
    ),
    "unicode-names": st.text(st.characters(categories=["L", "N", "So"]), min_size=1, max_size=15),
}


def _tensor(draw: DrawFn, dtype: str, unit: int, least_rank: int = 1) -> Tensor:
    outer = draw(st.lists(st.integers(1, 5), min_size=least_rank - 1, max_size=3))
    width = unit * draw(st.integers(1, 3 if unit > 4 else 40))
    return tensor(dtype, (*outer, width), draw(_labels))


def _tensors(draw: DrawFn, point: GridPoint) -> Tensors:
    word = point.args["path"]
    dtype = "float32" if word in _NAMES else word
    names = draw(st.lists(_NAMES.get(word, _plain_names), min_size=1, max_size=4, unique=True))
    unit = inputs.row_unit(point.args["format"], dtype)
    return {name: _tensor(draw, dtype, unit) for name in names}


def _load(draw: DrawFn, point: GridPoint) -> Step:
    steps = list(loading.loads(point, _tensors(draw, point), "", loading.maker(point)))
    return steps[draw(st.integers(0, len(steps) - 1))]


def _rows(draw: DrawFn, point: GridPoint) -> Step:
    dtype = point.args["path"]
    whole = _tensor(draw, dtype, inputs.row_unit("safetensors", dtype), least_rank=2)
    height = whole[1][0]
    first = draw(st.integers(0, height - 1))
    return next(loading.rows(point, whole, [(first, draw(st.integers(1, height - first)))]))


def _cut_short(draw: DrawFn, point: GridPoint) -> Step:
    sound, content, end = loading.cuts(point, tensor("float32", (draw(st.integers(2, 2000)),)))
    return loading.cut_short(sound, content, draw(st.integers(0, end - 1)))


def _save(draw: DrawFn, point: GridPoint) -> Step:
    return next(saving.saves(point, _tensors(draw, point)))


def _view(draw: DrawFn, point: GridPoint) -> Step:
    shape = draw(st.integers(2, 9)), *draw(st.lists(st.integers(1, 9), min_size=1, max_size=3))
    return next(saving.saves(point, {"a": tensor("float32", shape, draw(_labels))}))


def _topic(point: GridPoint) -> str | None:
    if point.grid.family == "kind" and point.args["path"] not in _NAMES:
        return None
    return f" of {point.args['format']}"


_STRATEGIES: Strategies = {
    **{("load_tensor", family): _load for family in ("dtype", "typed", "external", "kind")},
    ("load_tensor", "rows"): _rows,
    ("load_tensor", "cut-short"): _cut_short,
    **{("save_tensors", family): _save for family in ("dtype", "kind")},
    ("save_tensors", "views"): _view,
}
FUZZING = Fuzzing(_STRATEGIES, _topic)
