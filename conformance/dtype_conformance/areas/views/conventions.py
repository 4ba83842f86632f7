"""A view is held to the conventions that its library follows on a plain array."""

from collections.abc import Callable

from dtype_conformance.areas.casts import conventions
from dtype_spec.calls import Answer, Call
from dtype_spec.profiles import Profile

subject = conventions.subject


class Conventions(conventions.Conventions):
    def __init__(
        self,
        profile: Profile,
        named: list[str],
        ask: Callable[[Call], Answer],
        found: dict[str, str],
    ) -> None:
        def ask_as_a_view(cast: Call) -> Answer:
            args = {name: cast.args[name] for name in cast.args.keys() - {"codes", "profile"}}
            codes = cast.args["codes"]
            args |= {"memory": codes, "shape": codes.shape, "strides": (1,), "start": 0}
            answer = ask(Call("cast_view", args))
            is_usable = answer.status == "result" and len(answer.result["codes"]) == len(codes)
            return answer if is_usable else Answer("unsupported", {})

        super().__init__(profile, named, ask_as_a_view, found)
