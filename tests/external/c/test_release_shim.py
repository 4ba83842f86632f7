"""A shim that was written against the header of release 0.2.0, which lies beside it."""

import re

from dtype_conformance.judging.baseline import read_baseline
from manual import ROOT

RELEASE = ROOT / "tests/fixtures/release-0.2.0"
# Each check of the dtypes that it has, later ones too.
PATTERNS = [
    *("mxfp4/", "q8_0/", "gptq", "to-sym_int32", "quant/*/int8/"),
    *("stochastic/*/bfloat16/", "cast/view", "acme/"),
]


def test_it_has_all_that_the_release_added():
    def names(path):
        return set(re.findall(r"\bdtp_\w+", path.read_text()))

    added = names(RELEASE / "dtypeproof.h") - names(
        RELEASE.with_name("release-0.1.0") / "dtypeproof.h"
    )
    assert (len(added), added - names(RELEASE / "shim.c")) == (22, set())


def test_it_meets_its_baseline(cc, cli):
    baseline = RELEASE / "shim-baseline.toml"
    flags = ["--spec", RELEASE / "own-spec.toml", "--profile", "acme", "--baseline", baseline]
    flags += [word for pattern in PATTERNS for word in ("-k", pattern)]
    done = cli("check", cc("shim.so", RELEASE / "shim.c"), *flags, report=True)
    assert done.status == 0, done.output
    assert read_baseline(baseline).passing <= done.verdicts().keys()
