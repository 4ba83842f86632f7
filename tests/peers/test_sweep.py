"""A band of wrong answers that lies between the target's boundaries."""

import pytest


@pytest.mark.parametrize(("shard", "sign"), [("68/256", 0), ("196/256", 0x80000000)])
def test_onnxruntime_gives_448_from_480_up_to_496(cli, shard, sign):
    cast = "--from", "float32", "--to", "float8_e4m3fn", "--overflow", "nonsaturate"
    run = cli("sweep", "onnxruntime", *cast, "--shard", shard, report=True)
    assert (run.status, run.report["checked"], run.report["mismatches"]) == (1, 2**24, 524_288)
    (band,) = run.report["ranges"]
    assert (band["first"], band["last"]) == (sign | 0x43F00000, sign | 0x43F7FFFF)
    assert band["got"] == sign >> 24 | 0x7E
