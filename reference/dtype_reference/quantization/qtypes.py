"""OnDeviceTraining's six qtypes, and the config that the quantised ones carry."""

from enum import IntEnum
from typing import NamedTuple

from dtype_reference.casts.rounding import Rounding
from dtype_reference.dtypes import BUILT_IN, DType, whole_number


class QType(IntEnum):
    """The values are the ordinals of the C enum."""

    INT32 = 0
    FLOAT32 = 1
    SYM_INT32 = 2
    SYM = 3
    ASYM = 4
    BOOL = 5


class Config(NamedTuple):
    """How codes map to real values."""

    scale: float = 1.0
    zero_point: int = 0  # ASYM only
    value_bits: int | None = None  # None is the dtype's width; only SYM_INT32 may use fewer
    rounding: Rounding = "nearest-away"  # only carried along: no function rounds by it


QTYPES = {
    **{name: QType.SYM for name, dtype in BUILT_IN.items() if dtype.quantization == "symmetric"},
    **{name: QType.ASYM for name, dtype in BUILT_IN.items() if dtype.quantization == "asymmetric"},
    "sym_int32": QType.SYM_INT32,  # symmetric too, but with a qtype of its own
    "int32": QType.INT32,
    "float32": QType.FLOAT32,
    "bool1": QType.BOOL,
}


def qtype(dtype: str) -> QType:
    """The qtype that stores this dtype."""
    if dtype not in QTYPES:
        raise ValueError(f"no qtype stores {dtype!r}")
    return QTYPES[dtype]


def checked_config(dtype: DType, config: Config | None) -> Config | None:
    """The config with its defaults filled in, or None for a dtype that has none."""
    if dtype.quantization is None:
        if config is not None:
            raise ValueError(f"{dtype.name} has no config")
        return None
    config = config or Config()
    value_bits = narrowed(dtype, config.value_bits).bits
    if config.zero_point and dtype.quantization == "symmetric":
        raise ValueError(f"{dtype.name} has no zero point")
    return config._replace(value_bits=value_bits)


def narrowed(dtype: DType, value_bits: int | None) -> DType:
    """The dtype, as wide as its values are. Only a sym_int32 may use fewer bits than it has."""
    if value_bits is None:
        return dtype
    value_bits = whole_number(value_bits)
    narrowest = 1 if dtype.name == "sym_int32" else dtype.bits
    if not narrowest <= value_bits <= dtype.bits:
        raise ValueError(f"{dtype.name} cannot have values of {value_bits} bits")
    return dtype._replace(bits=value_bits)
