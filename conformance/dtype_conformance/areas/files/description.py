"""What was seen of a loader's or a saver's fault that has no name."""

from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation
from dtype_spec.calls import Step

_FORMATS = {"safetensors": "safetensors", "gguf": "GGUF", "onnx": "ONNX", "npy": ".npy"}
_MOST_SUBJECTS = 6


def told_apart_by(step: Step) -> tuple[str, str, bool]:
    """Each format has code of its own. Code for a sound file is not what guards against damage."""
    return step.call.op, step.call.args["format"], step.refusal == "required"


def describe(failures: list[Observation], *_: object) -> tuple[str, list[str]]:
    """One finding may hold several symptoms. Its title has the first, and its sentences all."""
    format = _FORMATS[failures[0].step.call.args["format"]]
    subjects: dict[str, dict[str, None]] = {}
    for seen in failures:
        symptom = _symptom(seen).format(format).replace("a ONNX", "an ONNX")
        subjects.setdefault(symptom, {})[_subject(seen)] = None
    clauses = [
        f"{symptom} {listed(list(own), _MOST_SUBJECTS)}" for symptom, own in subjects.items()
    ]
    if sum(map(len, subjects.values())) == 1:
        return clauses[0].strip(), []
    symptom, own = next(iter(subjects.items()))
    such_as = "such as" if "tensors" in failures[0].step.call.args else "such as one"
    title = f"{symptom}, {such_as} {min(own, key=len)}" if all(own) else symptom
    return title, [f"It {clause.strip()}." for clause in clauses]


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
        state = "damaged " if seen.step.refusal == "required" else ""
        return f"{how} when asked to {verb} a {state}{{}} file"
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
