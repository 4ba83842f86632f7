"""OnDeviceTraining's six qtypes, and the config that the quantised ones carry."""

from enum import IntEnum
from typing import NamedTuple

from dtype_reference.dtypes import lookup, whole_number
from dtype_reference.rounding import Rounding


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
    rounding: Rounding = "nearest-away"


QTYPES = {
    "int32": QType.INT32,
    "float32": QType.FLOAT32,
    "sym_int32": QType.SYM_INT32,
    **{f"sym{bits}": QType.SYM for bits in range(1, 33)},
    **{f"asym{bits}": QType.ASYM for bits in range(1, 33)},
    "bool1": QType.BOOL,
}


def qtype(dtype: str) -> QType:
    """The qtype that stores this dtype."""
    if dtype not in QTYPES:
        raise ValueError(f"no qtype stores {dtype!r}")
    return QTYPES[dtype]


def checked_config(dtype: str, config: Config | None) -> Config | None:
    """The config with its defaults filled in, or None for a dtype that has none."""
    kind = QTYPES.get(dtype)
    if kind not in (QType.SYM_INT32, QType.SYM, QType.ASYM):
        if config is not None:
            raise ValueError(f"{dtype} has no config")
        return None
    config = config or Config()
    width = lookup(dtype).bits
    value_bits = width if config.value_bits is None else whole_number(config.value_bits)
    narrowest = 1 if kind is QType.SYM_INT32 else width
    if not narrowest <= value_bits <= width:
        raise ValueError(f"{dtype} cannot have values of {value_bits} bits")
    if config.zero_point and kind is not QType.ASYM:
        raise ValueError(f"{dtype} has no zero point")
    return config._replace(value_bits=value_bits)
