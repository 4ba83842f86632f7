"""A Python adapter as a program that speaks the protocol: `program.py ADAPTER`."""

import json
import shlex
import sys

from dtype_conformance.targets.worker.loading import load_adapter
from dtype_spec.calls import Call
from dtype_spec.operations import OPERATIONS


def command(path):
    return shlex.join([sys.executable, __file__, str(path)])


def serve(adapter):
    for line in sys.stdin:
        request = json.loads(line)
        if "protocol" in request:
            yield adapter.greeting()
        for call in request.get("calls", ()):
            operation = OPERATIONS[call["op"]]
            answer = adapter.answer(Call(call["op"], operation.load_args(call["args"])))
            if answer.status == "result":
                yield {"id": call["id"], "result": operation.dump_result(answer.result, "wire")}
            else:
                yield {"id": call["id"], answer.status: answer.message}


if __name__ == "__main__":
    for message in serve(load_adapter("file", sys.argv[1])):
        print(json.dumps(message), flush=True)
