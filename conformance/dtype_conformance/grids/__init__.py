"""The families of inputs that a grid can name.

A family turns one point of a grid into the steps of one check. Its inputs never vary between
runs, machines or NumPy versions.
"""

from dtype_conformance.grids import arithmetic, casts, dlpack, quantization, storage
from dtype_conformance.grids.common import Families

FAMILIES: Families = {
    **storage.FAMILIES,
    **casts.FAMILIES,
    **arithmetic.FAMILIES,
    **quantization.FAMILIES,
    **dlpack.FAMILIES,
}
