"""The shape of a spec file. docs/spec.md explains it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from dtype_spec.calls import Bits

FORMAT_VERSION = 1

Shape = Literal["aligned", "ragged", "layer", "thin", "again"]
Text = Annotated[str, Meta(min_length=1)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Rule(_Table, frozen=True):
    text: Text
    source: Text
    # Where the rule is stated. It holds too in the profiles that extend these.
    profiles: Annotated[tuple[str, ...], Meta(min_length=1)] = ("standard",)
    open: bool = False  # the answers are observed and not judged
    observes: str | None = None  # the convention to name, if open
    bits: Bits = "all"  # which bits of a packed result the rule speaks of
    stricter: tuple[str, ...] = ()  # the cases in which other profiles judge what it leaves open
    on_request: bool = False  # it holds in any profile, for the dtypes that an adapter lists
    condition: str = ""  # what its area asks of an answer, where no one answer is the right one
    control: str = ""  # the calls that show, after a wrong answer, whether the rule binds


class CaseTable(_Table, frozen=True):
    rule: str
    calls: Annotated[list[dict[str, Any]], Meta(min_length=1)]
    why: str = ""


class Grid(_Table, frozen=True):
    rule: str
    op: str
    family: str
    over: dict[str, list[Any]] = {}  # one check for each combination of these arguments
    args: dict[str, Any] = {}  # the arguments that all its calls share
    inputs: tuple[str, ...] = ()  # the kinds of input to keep, for a family that tells them apart
    either: tuple[dict[str, str], ...] = ()  # options of which each single answer may follow any
    # The shapes that its inputs come in too, each as further checks. A shape is for every point,
    # or for those that fit a table such as { source = ["float32"] }, or any of several tables.
    shapes: dict[Shape, bool | dict[str, list[Any]] | list[dict[str, list[Any]]]] = {}
    digest: str = ""


class Casts(_Table, frozen=True):
    sources: tuple[str, ...] = ("@castable",)
    targets: tuple[str, ...] = ("@castable",)


class ProfileTable(_Table, frozen=True):
    text: Text
    extends: str | None = None
    drops: tuple[str, ...] = ()  # patterns of inherited rules that do not hold here
    opens: tuple[str, ...] = ()  # patterns of rules that are only observed here
    dtypes: tuple[str, ...] | None = None  # the dtypes that the standard has
    casts: tuple[Casts, ...] | None = None  # the casts that the standard has
    # Each has `sources` and `targets`, and the choices that those may make, the usual one first.
    convention: tuple[dict[str, Any], ...] = ()


class FloatTable(_Table, frozen=True):
    exponent_bits: int
    mantissa_bits: int
    bias: int
    specials: str
    signed: bool = True
    subnormals: bool = True
    zero: bool = True


class BlockTable(_Table, frozen=True):
    element: str
    size: int
    scale: str


class LayoutTable(_Table, frozen=True):
    bits: int
    order: tuple[str, ...]
    offset: int = 0
    padding: int | None = None


class File(_Table, frozen=True):
    """The entries are checked one by one, so that an error can name its entry."""

    version: int
    rule: dict[str, Any] = {}
    case: dict[str, Any] = {}
    grid: dict[str, Any] = {}
    profile: dict[str, Any] = {}
    layout: dict[str, Any] = {}
    dtype: dict[str, Any] = {}
