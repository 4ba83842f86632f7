"""What the harness does with a library's capsules, as lines that need no dtypeproof.

Each function is given a call's arguments, and the operations that the adapter offers.
"""

from collections.abc import Collection

from dtype_conformance.adapters.arrays import NUMPY_TYPES
from dtype_conformance.areas.dlpack.capsules import terms
from dtype_reference.dlpack.exchange import Managed
from dtype_reference.dtypes import code_type, lookup
from dtype_spec.calls import Values

_PRODUCER = """\
memory = mmap.mmap(-1, 4096 + {size})  # aligned, so that nothing need be copied
memory.write(bytes.fromhex({data!r}))
shape, strides = np.array({shape}, np.int64), np.array({strides}, np.int64)
deleted = []
deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)({deleter})
address = lambda pointer: ctypes.cast(pointer, ctypes.c_void_p).value or 0
dl_tensor = struct.pack(
    "PiiiBBHPPQ", np.frombuffer(memory, np.uint8).ctypes.data, 1, 0, len(shape),
    {code}, {bits}, {lanes},  # code, bits and lanes
    shape.ctypes.data, {strides_address}, {byte_offset})
managed = ctypes.create_string_buffer({managed})
name = {name!r}
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_char_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi))

class Producer:
    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **request):
        self.request = request
        return new_capsule(managed, name, None)

producer = Producer()"""

_CONSUMER = """\
capsule = tensor.__dlpack__({request})
get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi))
read = lambda at, form: struct.unpack(form, ctypes.string_at(at, struct.calcsize(form)))
managed = get_pointer(capsule, {name})"""

_FIELDS = """\
data, _, _, rank, code, bits, _, shape, strides, offset = read({start}, "PiiiBBHPPQ")
result = dict(code=code, bits=bits, flags={flags}, shape=read(shape, "q" * rank),
    strides=strides and read(strides, "q" * rank), first_byte=data and read(data + offset, "B"))"""

_IMPORT = "tensor = adapter.from_dlpack(producer)"
_READ = 'result = adapter.read_tensor(tensor) if hasattr(adapter, "read_tensor") else tensor'


def dlpack_import(args: Values, offered: Collection[str]) -> str:
    fields = {name: value for name, value in args.items() if name != "has_deleter"}
    lent = terms.managed(**fields)
    if _numpy_can_lend(args, lent):
        producer = f"producer = {_view('bytearray(data)', args, lent.byte_offset, args['dtype'])}"
    else:
        producer = _producer(lent, args["has_deleter"])
    ending = _READ if args["has_deleter"] else "result = repr(tensor)\ndel tensor\ngc.collect()"
    return f"{producer}\n{_IMPORT}\n{ending}"


def dlpack_export(args: Values, offered: Collection[str]) -> str:
    offset = args["start"] * args["memory"].itemsize
    view = _view("memory", args, offset, code_type(lookup(args["dtype"])).name)
    if args["version"] == "legacy":
        consumer = _CONSUMER.format(request="", name='b"dltensor"')
        fields = _FIELDS.format(start="managed", flags=0)
    else:
        consumer = _versioned_consumer(", copy=True" if args["copy"] else "")
        fields = _FIELDS.format(start="managed + 32", flags='read(managed + 24, "Q")[0]')
    return f"codes = {view}\n{_make_tensor(args)}\n{consumer}\n{fields}"


def dlpack_write(args: Values, offered: Collection[str]) -> str:
    producer = _producer(terms.plain(args["dtype"], args["version"], args["flags"]))
    writing = f"with contextlib.suppress(Exception):\n    {_IMPORT}\n    tensor[0] = 0"
    return f"{producer}\n{writing}\nresult = dict(changed=memory[0] == 0)"


def dlpack_release(args: Values, offered: Collection[str]) -> str:
    lines = [_producer(terms.plain(args["dtype"], args["version"]))]
    if args["route"] == "refused":
        lines += ["with contextlib.suppress(Exception):", f"    {_IMPORT}"]
        lines += ["result = dict(deleter_calls=len(deleted))  # and the capsule's own, if unused"]
        return "\n".join(lines)
    lines += [_IMPORT]
    if args["route"] != "imported":
        request = "" if args["version"] == "legacy" else "max_version=(1, 4)"
        lines += [f"tensor = tensor.__dlpack__({request})"]
    lines += ["gc.collect()", "outlives = not deleted", "del tensor", "gc.collect()"]
    return "\n".join([*lines, "result = dict(outlives=outlives, deleter_calls=len(deleted))"])


def dlpack_round_trip(args: Values, offered: Collection[str]) -> str:
    lines = [_ones(args), _make_tensor(args)]
    lines += ["producer = tensor", "try:", f"    {_IMPORT}", "    result = True"]
    return "\n".join(
        [*lines, "except Exception as error:", "    print(error)", "    result = False"]
    )


def dlpack_versions(args: Values, offered: Collection[str]) -> str:
    lines = ["result = {}"]
    if "dlpack_import" in offered:
        lines += [_producer(terms.plain(args["dtype"], "legacy")), _IMPORT]
        lines += ['result["asks"] = producer.request.get("max_version")']
    if "dlpack_export" in offered:
        lines += [_ones(args), _make_tensor(args)]
        lines += [_versioned_consumer(name="repr(capsule).split('\"')[1].encode()")]
        lines += ['result["gives"] = "versioned" in repr(capsule) and read(managed, "II")']
    return "\n".join(lines)


def _ones(args: Values) -> str:
    return f"codes = np.ones(8, np.{code_type(lookup(args['dtype']))})"


def _make_tensor(args: Values) -> str:
    option = ", read_only=True" if args.get("read_only") else ""
    return f"tensor = adapter.make_tensor({args['dtype']!r}, codes{option})"


def _versioned_consumer(more: str = "", name: str = 'b"dltensor_versioned"') -> str:
    return _CONSUMER.format(request=f"max_version=(1, 4){more}", name=name)


def _numpy_can_lend(args: Values, lent: Managed) -> bool:
    """Whether all that is unusual in the capsule is its strides, so that a view makes it."""
    is_plain = args["has_deleter"] and not (args["bits"] or args["flags"] or args["lanes"] > 1)
    is_current = args["version"] in ("legacy", "1.4")
    strides = lent.strides or (1,)
    # NumPy moves the pointer, so it cannot show a fault of `byte_offset`.
    is_strided = strides != (1,) and (min(strides) < 0 or not lent.byte_offset)
    return is_plain and is_current and is_strided and args["dtype"] in NUMPY_TYPES


def _view(buffer: str, args: Values, offset: int, dtype: str) -> str:
    strides = tuple(lookup(dtype).bits // 8 * step for step in args["strides"])
    return f"np.ndarray({args['shape']}, {dtype!r}, {buffer}, {offset}, strides={strides})"


def _producer(lent: Managed, has_deleter: bool = True) -> str:
    managed = 'dl_tensor + struct.pack("PP", 0, address(deleter))'
    if lent.version:
        major, minor = lent.version
        header = f'struct.pack("IIPPQ", {major}, {minor}, 0, address(deleter), {lent.flags})'
        managed = f"{header} + dl_tensor"
    return _PRODUCER.format(
        size=len(lent.data),
        data=lent.data.hex(),
        shape=list(lent.shape),
        strides=list(lent.strides or ()),
        strides_address="strides.ctypes.data" if lent.strides else 0,
        byte_offset=lent.byte_offset,
        deleter="deleted.append" if has_deleter else "",
        managed=managed,
        name=b"dltensor_versioned" if lent.version else b"dltensor",
        **lent.descriptor._asdict(),
    )
