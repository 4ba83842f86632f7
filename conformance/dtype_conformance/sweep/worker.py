"""A worker that also scans: the answers are judged where they are made, and never cross a pipe."""

import dataclasses
import os

import numpy as np

from dtype_conformance.sweep.loaded import LoadedCode
from dtype_conformance.sweep.question import Question
from dtype_conformance.sweep.scan import CastError, scan
from dtype_conformance.targets.worker import Message
from dtype_conformance.targets.worker.loading import load_adapter
from dtype_conformance.targets.worker.serve import Server
from dtype_reference.dtypes import Array
from dtype_spec.arrays import CODES
from dtype_spec.defined import define


def main(kind: str, source: str) -> None:
    # There is a worker for each core already.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # Once glibc has freed a block this large, it stops giving smaller ones back to the system, and
    # so a cast's temporaries do not fault their pages in afresh on each call.
    np.empty(16 * 2**20, np.uint8)
    code = LoadedCode()
    server = Server(lambda hello: load_adapter(kind, source))
    for request in server.requests():
        if "question" in request:
            _scan(server, request, code)
        else:
            server.handle(request)


def _scan(server: Server, request: Message, code: LoadedCode) -> None:
    question = Question(**request["question"])
    define(question.defined)
    function = server.adapter.functions["cast"]
    options = {name: question.options[name] for name in server.adapter.operations["cast"]}
    item = CODES.item_type(question.target)
    accepted = None  # the NumPy dtype of the last answer, which need not be examined again

    # `Adapter.answer` copies and compares its arguments, which costs a third as much as a cast.
    def cast(codes: Array) -> Array:
        nonlocal accepted
        try:
            got = function(question.source, question.target, codes, **options)
            if type(got) is np.ndarray and got.dtype is accepted and got.ndim == 1:
                return got.view(item)
            checked = CODES.accept(got, question.target)
            accepted = got.dtype if isinstance(got, np.ndarray) and got.dtype.isnative else None
            return checked
        except Exception as error:
            raise CastError(f"raised {type(error).__name__}: {error}") from None

    start, end = request["span"]
    try:
        for tally in scan(question, cast, start, end):
            # A library may load code late, but to look after every tally would be slow.
            ((first, stop),) = tally.covered
            loaded = code.take_digests() if first == start or stop == end else {}
            server.send({"tally": dataclasses.asdict(tally) | {"loaded": loaded}})
    except CastError as error:
        server.send({"trouble": ascii(str(error)[:300])[1:-1]})
