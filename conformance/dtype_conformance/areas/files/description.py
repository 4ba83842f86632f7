"""What was seen of a loader's or a saver's fault that has no name."""

from dtype_conformance.display.words import listed
from dtype_conformance.expectation import Observation
from dtype_spec.calls import Step

_FORMATS = {"safetensors": "safetensors", "gguf": "GGUF", "onnx": "ONNX", "npy": ".npy"}
_MOST_SUBJECTS = 6
_GIVEN = "when given"
# If this file fails, it would mislead to name anything that another one has.
_PLAIN = "with a matrix"


def told_apart_by(step: Step) -> tuple[str, str, bool]:
    """Each format has code of its own. Code for a sound file is not what guards against damage."""
    return step.call.op, step.call.args["format"], step.refusal == "required"


def describe(failures: list[Observation], _: object, what_came: str) -> tuple[str, list[str]]:
    """One finding may hold several symptoms. Its title has the first, and its sentences all."""
    format = _FORMATS[failures[0].step.call.args["format"]]
    subjects: dict[str, dict[str, None]] = {}
    for seen in failures:
        symptom = _symptom(seen, what_came).format(format).replace("a ONNX", "an ONNX")
        subjects.setdefault(symptom, {})[_subject(seen)] = None
    sentences = [f"It {_clause(symptom, list(own))}." for symptom, own in subjects.items()]
    symptom, own = next(iter(subjects.items()))
    if len(own) > 1 and _PLAIN in own:
        return f"{symptom}, even one with a plain matrix", sentences
    if len(own) > 1:
        return f"{symptom}, such as {_as_item(min(own, key=len))}", sentences
    return _clause(symptom, list(own)), sentences if len(sentences) > 1 else []


def _clause(symptom: str, subjects: list[str]) -> str:
    if len(subjects) == 1:
        return f"{symptom} {subjects[0]}".strip()
    return f"{symptom}: {listed(list(map(_as_item, subjects)), _MOST_SUBJECTS)}"


def _as_item(subject: str) -> str:
    return subject if subject.startswith(_GIVEN) else f"one {subject}".strip()


def _symptom(seen: Observation, what_came: str) -> str:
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
    rows = "some rows of " if call.args.get("row_count") else ""
    loaded = what_came if what_came and wrong == ["data"] else f"the wrong {listed(wrong)}"
    return f"{verb}s {loaded} from {rows}a {{}} file"


def _subject(seen: Observation) -> str:
    """Reads after the symptom."""
    args = seen.step.call.args
    if "tensors" not in args:
        return str(args["path"].about)
    if args["view"] != "whole":
        return f"{_GIVEN} a {args['view']} tensor"
    if about := args["path"].about:
        return f"{_GIVEN} {about.removeprefix('with ')}"
    given = sorted({f"{dtype} {shape}" for dtype, shape, _ in args["tensors"].values()})
    return f"{_GIVEN} {listed(given) if given else 'no tensors'}"
