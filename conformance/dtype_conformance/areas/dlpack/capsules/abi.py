"""The structs of dlpack.h, and Python's capsule functions."""

import ctypes
from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)
from typing import Any

CPU = 1
# A capsule keeps a pointer to its name, so these must live as long as the process.
LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"
USED = {LEGACY: b"used_dltensor", VERSIONED: b"used_dltensor_versioned"}

Callback = ctypes.CFUNCTYPE(None, c_void_p)


class DLTensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class DLManagedTensor(Structure):
    _fields_ = (("dl_tensor", DLTensor), ("manager_ctx", c_void_p), ("deleter", Callback))


class DLManagedTensorVersioned(Structure):
    _fields_ = (
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager_ctx", c_void_p),
        ("deleter", Callback),
        ("flags", c_uint64),
        ("dl_tensor", DLTensor),
    )


def _python_api(name: str, *signature: Any) -> Any:
    # A prototype of our own: the library under test may set the types on `ctypes.pythonapi`.
    return ctypes.PYFUNCTYPE(*signature)((name, ctypes.pythonapi))


new_capsule = _python_api("PyCapsule_New", py_object, c_void_p, c_char_p, Callback)
is_named = _python_api("PyCapsule_IsValid", c_int, py_object, c_char_p)
pointer_in = _python_api("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename = _python_api("PyCapsule_SetName", c_int, py_object, c_char_p)
# By address, for a destructor: taking a reference to a dying capsule would destroy it twice.
is_named_at = _python_api("PyCapsule_IsValid", c_int, c_void_p, c_char_p)
