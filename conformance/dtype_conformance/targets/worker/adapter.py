"""A Python adapter: find the operations that a module offers, and call them."""

import inspect
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from dtype_conformance.targets.worker import PROTOCOL_VERSION, Message, shortened
from dtype_conformance.targets.worker.offers import (
    calls_of_the_reference,
    harnesses,
    imported_from,
    is_built_in,
    knows_only_builtin_dtypes,
    listed_dtypes,
    nearest,
    offers,
    slips,
)
from dtype_spec.calls import Answer, Call, Operation, Values
from dtype_spec.defined import definitions_of
from dtype_spec.errors import NoVerdictError
from dtype_spec.operations import OPERATIONS
from dtype_spec.values import is_identical


class FaultError(Exception):
    """The implementation broke its contract. The message says what it did: "wrote past ..."."""


class Adapter:
    """`module` is any object whose attributes follow the adapter contract."""

    def __init__(self, module: object) -> None:
        self._module = module
        self._is_builtin_only = knows_only_builtin_dtypes(module)
        self.functions: dict[str, Callable[..., object]] = {}
        for harness in harnesses():
            self.functions |= harness.operations(module)
        own = {op: getattr(module, op) for op in OPERATIONS if offers(module, op)}
        self._harnessed = [op for op in self.functions if op not in own]
        self.functions |= own
        self._unwatched = set() if is_built_in(module) else set(own)
        self.notes = [*getattr(module, "_dtypeproof_notes", ()), *slips(module)]
        # The options that each function names.
        self.operations: dict[str, list[str]] = {}
        for name, function in self.functions.items():
            home = imported_from(module, function) if name in own else ""
            self.operations[name] = _named_options(OPERATIONS[name], function, home, self.notes)

    def greeting(self) -> Message:
        settings = {
            name: getattr(self._module, name.upper(), None) for name in ("profile", "timeout")
        }
        return {
            "protocol": PROTOCOL_VERSION,
            "library": shortened(str(getattr(self._module, "LIBRARY", ""))),
            # A setting can be any object. As plain data, the runner can say what is wrong with it.
            **json.loads(json.dumps(settings, default=repr)),
            "operations": self.operations,
            "dtypes": listed_dtypes(self._module),
            "worker_harnessed": self._harnessed,
            "worker_notes": [shortened(note) for note in self.notes],
        }

    def answer(self, call: Call) -> Answer:
        """Make the call on copies of its arrays, which the function may change or keep."""
        copies = {k: v.copy() for k, v in call.args.items() if isinstance(v, np.ndarray)}
        if call.op in self._unwatched:
            answer = self._watched_answer(Call(call.op, call.args | copies))
        else:
            answer = self.answer_uncopied(Call(call.op, call.args | copies))
        for name, copy in copies.items() if answer.status == "result" else ():
            if not is_identical(call.args[name], copy):
                return answer._replace(message=f"`{call.op}` changed its argument `{name}`")
        return answer

    def _watched_answer(self, call: Call) -> Answer:
        """Until a function has given its first result, see whether it leans on our reference."""
        with calls_of_the_reference() as names:
            answer = self.answer_uncopied(call)
        if answer.status != "result":
            return answer
        self._unwatched.discard(call.op)
        if not names:
            return answer
        note = (
            f"`{call.op}` calls `{names[0]}` of dtypeproof's reference, so its passes may be ours"
        )
        return answer._replace(message=note)

    def answer_uncopied(self, call: Call) -> Answer:
        """Make the call, with the options that the function names."""
        if call.op not in self.functions:
            return Answer("unsupported", {}, f"there is no `{call.op}`")
        operation, args = OPERATIONS[call.op], call.args
        if self._is_builtin_only and definitions_of(operation.dtypes(args)):
            return Answer("unsupported", {}, "it takes no format that a user defines")
        options = *self.operations[call.op], *(variant.name for variant in operation.variants)
        try:
            returned = self.functions[call.op](
                *[args[field.name] for field in operation.arguments],
                **{name: args[name] for name in options if name in args},
            )
        except NotImplementedError as error:
            return Answer("unsupported", {}, str(error))
        except ValueError as error:
            return Answer("refused", {}, str(error))
        except FaultError as error:
            return Answer("error", {}, str(error))
        except Exception as error:
            return Answer("error", {}, f"raised {type(error).__name__}: {error}")
        try:
            result = accept(operation, returned, call.args)
        except ValueError as error:
            return Answer("error", {}, f"returned the wrong type: {error}")
        return Answer("result", result)


def accept(operation: Operation, returned: object, args: Values) -> Values:
    """What a function returned, as the operation's result."""
    fields = operation.results
    parts = (returned,) if len(fields) == 1 else returned
    if not isinstance(parts, tuple) or len(parts) != len(fields):
        raise ValueError(f"expected a tuple ({', '.join(field.name for field in fields)})")
    return {
        field.name: field.type.accept(part, field.dtype(args))
        for field, part in zip(fields, parts, strict=True)
    }


def _named_options(
    operation: Operation, function: Callable[..., Any], home: str, notes: list[str]
) -> list[str]:
    """`home` is the module that the function was imported from, if it was."""
    namesake = (
        f"`{operation.name}` is imported from `{home}`, and has the name of an operation. "
        f"If it is not meant as that, import it as `_{operation.name}`."
    )
    try:
        signature = inspect.signature(function)
    except ValueError:  # a compiled function may have no signature
        if home:
            notes.append(namesake)
        return []
    named = [option.name for option in operation.options if option.name in signature.parameters]
    required = [field.name for field in operation.arguments]
    try:
        signature.bind(*required, **dict.fromkeys(named))
    except TypeError as error:
        options = ", ".join(option.name for option in operation.options)
        raise NoVerdictError(
            (f"{namesake} If it is, " if home else "")
            + f"`{operation.name}` must take ({', '.join(required)})"
            + (f" and may name {options}" if options else "")
            + f": {error}"
        ) from None
    if home and list(signature.parameters)[: len(required)] != required:
        notes.append(namesake)
    unnamed = [option.name for option in operation.options if option.name not in named]
    for parameter in list(signature.parameters)[len(required) :]:
        if meant := nearest(parameter, unnamed):
            notes.append(f"`{operation.name}` has no option `{parameter}`. Did you mean `{meant}`?")
    return named
