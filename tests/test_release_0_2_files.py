"""What users wrote against release 0.2.0, or stored with it, goes on working.

That release wrote the baselines, the reports, the vectors, the header and its side of
`protocol.jsonl`, and it ran the other files in their folder. Never edit them. Later releases add
checks, so nothing here counts them. `tests/external/c/test_release_shim.py` holds the C shim.
"""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path

import jsonschema
import pytest

import dtype_reference
import dtypeproof
from dtype_conformance.export.as_json import schema
from dtype_conformance.judging.baseline import read_baseline
from dtype_conformance.planning.checks import select_checks
from dtype_conformance.targets.target import find_target
from dtype_mutations import diagnosis
from dtypeproof.api import opened
from in_process_cli import invoke

RELEASE = Path(__file__).parent / "fixtures" / "release-0.2.0"
OWN_SPEC = "--spec", "own-spec.toml"
# The tables whose keys are data, which a program cannot rely on.
TABLES = "rules", "judged_by", "by_rule", "conventions", "loaded"
# It gives the recorded reply to a recorded call, and declines any other.
REPLAY = """
import json, sys
_, greeting, *rest = map(json.loads, open("protocol.jsonl"))
def key(call, request):
    return json.dumps([call["op"], call["args"], request.get("defined")], sort_keys=True)
keys = [key(call, message) for message in rest for call in message.get("calls", ())]
replies = dict(zip(keys, (message for message in rest if "id" in message), strict=True))
assert json.loads(input())["protocol"] == 1
print(json.dumps(greeting), flush=True)
for request in map(json.loads, sys.stdin):
    for call in request["calls"]:
        reply = replies.get(key(call, request), {"unsupported": "not recorded"})
        print(json.dumps(reply | {"id": call["id"]}), flush=True)
"""


@pytest.fixture(autouse=True)
def release_files(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # Which name a fault gets is no promise, and finding it would take most of these tests' time.
    monkeypatch.setattr(diagnosis, "diagnose", lambda session, outcomes: [])


@pytest.fixture(scope="module")
def released_ids():
    by_profile = defaultdict(set)
    for line in (RELEASE / "check-ids.txt").read_text().splitlines():
        if line.startswith("["):
            profiles = line.strip("[]").split()
        elif not line.startswith("#"):
            parts = product(*(part.split() for part in line.split(":")))
            ids = {"/".join(three).removeprefix("-/") for three in parts}
            for profile in profiles:
                by_profile[profile] |= ids
    return by_profile


def stored(name):
    return json.loads((RELEASE / name).read_text())


def selecting(ids):
    return [word for check_id in ids for word in ("-k", check_id)]


def written(*command):
    """The JSON that a command writes today."""
    done = invoke(*command, "--json", "today.json")
    assert done.exit_code in (0, 1), done.output
    return json.loads(Path("today.json").read_text())


def key_paths(value):
    if isinstance(value, list):
        return set().union(*map(key_paths, value))
    if not isinstance(value, dict):
        return set()
    paths = {(key,) for key in value}
    for key in value.keys() - TABLES:
        paths |= {(key, *rest) for rest in key_paths(value[key])}
    return paths


def test_each_profile_keeps_its_checks(spec, released_ids):
    assert (len(released_ids), len(released_ids["standard"])) == (17, 5004)
    for profile, ids in released_ids.items():
        today = {check.id for check in select_checks(spec, spec.profiles[profile])}
        assert ids - today == set(), profile


def red_checks(released_ids, spec_paths=(), pattern=None):
    """Of the adapter that raises at a new name, under its baseline.

    To run every grid would take long. A new name must come with a new id, and one point is enough
    to show it, so the other grids are left out unless the baseline lists them.
    """
    path, baseline = Path("adapter.py").absolute(), Path("adapter-baseline.toml")
    with opened(find_target(str(path)), None, spec_paths, baseline) as session:
        chosen = {}
        for check in session.checks(pattern):
            if not check.is_grid or check.id in session.baseline.passing:
                chosen[check.id] = check
            elif check.id not in released_ids["standard"]:
                arguments = session.spec.grid_points[check.id].args.values()
                names = [value for value in arguments if isinstance(value, str)]
                chosen.setdefault((*check.ops, *names), check)
        results = [session.attempt(check).result for check in chosen.values()]
    return [result for result in results if result.is_red]


def test_an_adapter_meets_no_new_name_and_stays_green(released_ids):
    assert red_checks(released_ids) == []


def test_that_adapter_would_notice_a_new_name(released_ids, write):
    layout = write("layout.toml", 'version = 1\n[layout.new]\nbits = 4\norder = ["index"]')
    red = red_checks(released_ids, [layout], "layout/")
    assert {result.op for result in red} == {"pack_layout", "unpack_layout"}


def test_a_baseline_accepts_its_known_failures():
    baseline = read_baseline(Path("faulty-baseline.toml"))
    listed = [*baseline.known, *baseline.passing]
    report = dtypeproof.check(
        "faulty.py", pattern=listed, spec="own-spec.toml", baseline=baseline.path
    )
    results = {result.id: result for result in report.results}
    assert [results[check].departure for check in listed] == [None] * 17
    assert results["size/bool1/n3"].known == "Our masks are whole bytes."


def test_a_baseline_still_pins_how_a_check_fails():
    Path("worse.py").write_text(Path("faulty.py").read_text().replace("count // 8", "count"))
    done = invoke("check", "worse.py", "--baseline", "faulty-baseline.toml", "-k", "size/bool1/n3")
    assert (done.exit_code, "now fails differently" in done.output) == (1, True), done.output


def test_an_update_keeps_all_that_a_baseline_says():
    flags = "--baseline", "faulty-baseline.toml", "--update-baseline", "-k", "size/bool1/n8"
    assert invoke("check", "faulty.py", *flags).exit_code == 0
    assert read_baseline(Path(flags[1])) == read_baseline(RELEASE / flags[1])


def test_a_users_spec_still_holds():
    cases = tomllib.loads(Path("own-spec.toml").read_text())["case"]
    required = [
        *cases,
        "acme/weights/int8/groups",
        "layout/pack/acme_pairs/padded",
        "cast/exact/acme_scale/from-float32",
        "block/decode/acme_blocks/every-product",
    ]
    report = dtypeproof.check("reference", "acme", required, require=required, spec="own-spec.toml")
    assert report.ok, report


def test_a_users_profile_keeps_its_conventions():
    """It has fp8 saturate, where `standard` lets a cast choose."""

    class Overflows:
        def cast(self, source, target, codes):
            return dtype_reference.cast(source, target, codes, overflow="nonsaturate")

    def verdict(profile):
        pattern = "cast/overflow/float8_e5m2/from-float16"
        return dtypeproof.check(Overflows(), profile, pattern, spec="own-spec.toml").verdict

    assert (verdict("standard"), verdict("acme")) == ("conforms", "fails")


def test_a_report_opens_whole():
    assert invoke("compare", "check.json", "--html", "page.html").exit_code == 1
    page, findings = Path("page.html").read_text(), stored("check.json")["findings"]
    texts = [text for finding in findings for text in (finding["title"], *finding["checks"])]
    assert (len(findings), [text for text in texts if text not in page]) == (2, [])


def test_a_program_that_reads_the_report_of_a_check_finds_each_key():
    old = stored("check.json")
    patterns = selecting(result["id"] for result in old["results"])
    new = written("check", "faulty.py", *OWN_SPEC, "--baseline", "faulty-baseline.toml", *patterns)
    assert key_paths(old) <= key_paths(new)


def test_the_shards_of_a_sweep_merge_without_their_spec():
    merged = written("sweep", "--merge", "sweep-1-of-2.json", "sweep-2-of-2.json")
    assert (merged["verdict"], merged["checked"], merged["mismatches"]) == ("failed", 63_490, 64)
    [new], [old] = merged["findings"], stored("sweep-1-of-2.json")["findings"]
    assert {key: new[key] for key in old} == old


def test_a_program_that_reads_the_report_of_a_sweep_finds_each_key():
    old = stored("sweep-1-of-2.json")
    new = written("sweep", "faulty.py", *OWN_SPEC, "--from=float16", "--to=acme7", "--shard=1/2")
    assert key_paths(old) <= key_paths(new)
    assert (new["checked"], new["mismatches"]) == (old["checked"], old["mismatches"])


def test_a_list_of_mutants_has_the_same_outcomes():
    old, test = stored("mutate.json"), shlex.join([sys.executable, "-m", "unittest", "masks_test"])
    new = written("mutate", "--source", "project", "--mutants", "mutants.toml", "--test", test)
    assert key_paths(old) <= key_paths(new)
    for key in "id", "status", "fault", "killer", "models", "diff":
        assert [m[key] for m in new["mutants"]] == [m[key] for m in old["mutants"]]


def test_vectors_meet_todays_schema_and_are_still_exported():
    old = stored("vectors.json")
    jsonschema.validate(old, schema())
    patterns = selecting(check["id"] for check in old["checks"])
    new = written("export", *OWN_SPEC, "--profile", "acme", *patterns)
    assert key_paths(old) <= key_paths(new)
    outcomes = {check["id"]: check["calls"][0]["outcomes"] for check in new["checks"]}
    for check in old["checks"]:
        assert outcomes[check["id"]] == check["calls"][0]["outcomes"]


def test_a_program_is_asked_and_understood_as_it_was():
    recorded = [
        *("acme/weights/block", "acme/weights/view", "layout/pack/gptq/eight-rows"),
        *("odt/convert-empty/float32-to-sym4", "odt/convert-refused/sym3-to-sym8"),
        *("quant/tensor/int8/first-axis", "size/bool1/past-float32"),
    ]
    command = shlex.join([sys.executable, "-c", REPLAY])
    flags = *OWN_SPEC, "--profile", "acme", *selecting(recorded)
    results = written("check", "--command", command, *flags)["results"]
    assert set(recorded) <= {result["id"] for result in results if result["verdict"] == "passed"}


def test_calls_of_the_api_give_what_they_gave():
    """In a process of their own, as `define_float` lasts as long as that."""
    done = subprocess.run([sys.executable, "calls.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
