"""`np.save` of the arrays of ml_dtypes, whose types the .npy format lacks."""

import ml_dtypes
import numpy as np

LIBRARY = f"ml_dtypes {ml_dtypes.__version__}"


def save_tensors(format, path, tensors):
    if format != "npy":
        raise NotImplementedError("it has only .npy")
    [(dtype, shape, data)] = tensors.values()
    np.save(path, np.frombuffer(data, getattr(ml_dtypes, dtype, dtype)).reshape(shape))
