"""What was seen of a loader's or a saver's fault that has no name."""

from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation

_FORMATS = {"safetensors": "safetensors", "gguf": "GGUF", "onnx": "ONNX", "npy": ".npy"}
_MOST_SUBJECTS = 6


def describe(failures: list[Observation], *_: object) -> tuple[str, list[str]]:
    """One finding may hold several symptoms. Its title has the first, and its sentences all."""
    subjects: dict[tuple[str, str], dict[str, None]] = {}
    for seen in failures:
        format = _FORMATS[seen.step.call.args["format"]]
        subjects.setdefault((_symptom(seen), format), {})[_subject(seen)] = None
    clauses = [
        f"{_in_words(symptom, [format])} {listed(list(own), _MOST_SUBJECTS)}".strip()
        for (symptom, format), own in subjects.items()
    ]
    if sum(map(len, subjects.values())) == 1:
        return clauses[0], []
    first = _symptom(failures[0])
    formats = [format for symptom, format in subjects if symptom == first]
    return _in_words(first, formats), [f"It {clause}." for clause in clauses]


def _in_words(symptom: str, formats: list[str]) -> str:
    return symptom.format(" or ".join(formats)).replace("a ONNX", "an ONNX")


def _symptom(seen: Observation) -> str:
    """Reads after "it", once the format is put in."""
    call, answer = seen.step.call, seen.answer
    verb = "save" if "tensors" in call.args else "load"
    if answer.status == "refused" and verb == "save":
        return "refuses to save a {} file"
    if answer.status == "refused":
        return f"refuses {'to load rows of ' if call.args['row_count'] else ''}a valid {{}} file"
    if answer.status != "result":
        how = {"timeout": "hangs", "crashed": "crashes"}.get(answer.status, "breaks")
        return f"{how} when asked to {verb} a {{}} file"
    if seen.step.refusal == "required":
        return f"{verb}s a damaged {{}} file"
    if breach := seen.expectation.breach(answer):
        return f"saves a {{}} file {breach.kind}"
    wrong = [name for name, flag in seen.expectation.wrong_items(answer.result).items() if flag]
    return f"{verb}s the wrong {listed(wrong)} from a {{}} file"


def _subject(seen: Observation) -> str:
    """Reads after the symptom."""
    args = seen.step.call.args
    if "tensors" not in args:
        return str(args["path"].about)
    if args["view"] != "whole":
        return f"for a {args['view']} tensor"
    dtypes = sorted({dtype for dtype, _, _ in args["tensors"].values()})
    return f"for {listed(dtypes)}" if dtypes else "for no tensors"
