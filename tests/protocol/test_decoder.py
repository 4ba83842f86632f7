import json
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtype_conformance.targets import protocol
from dtype_conformance.targets.process import Process
from dtype_conformance.targets.target import find_target
from dtype_conformance.targets.worker import frame
from dtype_reference.dtypes import lookup_any
from dtype_spec.arrays import Integers
from dtype_spec.calls import Call
from dtype_spec.dtypes import GROUPS
from dtype_spec.operations import OPERATIONS
from manual import ROOT

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8)
    | st.binary(max_size=9).map(bytes.hex),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)
NBYTES = Call("nbytes", {"dtype": "bool1", "count": 3})


def decode_greeting(line):
    return protocol.read_greeting(protocol.parse_json(line, "greeting"))


def decode_reply(line, call, call_id):
    return protocol.read_reply(protocol.parse_json(line, "reply"), call, call_id)


@settings(max_examples=150)
@given(st.sampled_from(sorted(OPERATIONS)), st.data())
def test_any_json_as_a_result_is_a_whole_result_or_an_error(op, data):
    fields = OPERATIONS[op].results
    parts = st.fixed_dictionaries({field.name: JSON for field in fields})
    line = json.dumps({"id": 0, "result": data.draw(JSON | parts)}).encode()
    answer = decode_reply(line, Call(op, {f.of: "bfloat16" for f in fields}), 0)
    if answer.status == "result":
        assert list(answer.result) == [field.name for field in fields]
    else:
        assert answer.status == "error"
        assert answer.message.startswith("returned a ")


@given(st.binary(max_size=40) | JSON.map(lambda value: json.dumps(value).encode()))
def test_noise_is_named_as_malformed(line):
    with pytest.raises(ValueError, match="malformed reply"):
        decode_reply(line, NBYTES, 0)
    with pytest.raises(ValueError, match="malformed greeting"):
        decode_greeting(line)


@given(st.sampled_from(GROUPS["stored"]), st.integers(0, 2**53), st.data())
def test_codes_arrive_as_sent_and_no_cut_reply_is_taken(target, call_id, data):
    size = next(size for size in (1, 2, 4, 8) if 8 * size >= lookup_any(target).bits)
    codes = data.draw(st.lists(st.integers(0, 2 ** lookup_any(target).bits - 1), max_size=5))
    digits = b"".join(code.to_bytes(size, "little") for code in codes).hex()
    line = json.dumps({"id": call_id, "result": digits, "later": 1}).encode()
    call = Call("cast", {"source": "bool", "target": target, "codes": np.zeros(len(codes))})
    assert decode_reply(line, call, call_id).result["codes"].tolist() == codes
    with pytest.raises(ValueError, match="malformed reply"):
        decode_reply(line[: data.draw(st.integers(0, len(line) - 1))], call, call_id)


@given(st.integers(-(2**80), 2**80))
def test_an_integer_in_a_string_is_exact(number):
    line = json.dumps({"id": 0, "result": str(number)}).encode()
    assert decode_reply(line, NBYTES, 0).result == {"bytes": number}


@pytest.mark.parametrize(
    "line",
    [
        b'{"id": 0}',
        b'{"id": 0, "result": 1, "refused": ""}',
        b'{"id": 0, "result": ' + b"[" * 10**5,
    ],
    ids=["no outcome", "two outcomes", "deeply nested"],
)
def test_a_reply_has_one_outcome_of_bounded_depth(line):
    with pytest.raises(ValueError, match="malformed reply"):
        decode_reply(line, NBYTES, 0)


def test_a_conversation_of_version_1_still_reads():
    sample = ROOT / "tests/fixtures/formats/protocol-1.jsonl"
    hello, greeting, batch, reply = sample.read_bytes().splitlines()
    one = np.array([0x3F800000], np.uint32)
    call = Call(
        "cast", {"source": "float32", "target": "bfloat16", "codes": one, "overflow": "saturate"}
    )
    child = mock.Mock()
    Process(find_target(None, "program"), child=child).start()
    assert json.loads(*child.send.call_args.args) == json.loads(hello)
    assert decode_greeting(greeting).operations == {"cast": ["overflow"]}
    assert json.loads(protocol.json_line(protocol.batch([call], 0, "wire"))) == json.loads(batch)
    assert decode_reply(reply, call, 0).result["codes"].tolist() == [0x3F80]


@pytest.mark.parametrize("low", [0, -1, -(2**7) - 1, -(2**31), -(2**63)])
@pytest.mark.parametrize("high", [1, 2**7, 2**8, 2**31, 2**32, 2**63 - 1])
def test_a_long_array_of_integers_arrives_whole(low, high):
    values = np.resize(np.array([low, 0, high]), (256, 384))
    shaped = Integers(shaped=True)
    for sent in values, values.T, values[::2, ::-1]:
        _, content = frame({"values": shaped.compact(sent)})
        arrived = shaped.load(pickle.loads(content)["values"], "")
        assert arrived.dtype == np.int64
        assert np.array_equal(arrived, sent)
