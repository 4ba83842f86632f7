"""`python -m tools.diagnosis_score.titles` scores the titles of faults that have no known name.

No program can tell whether a title is true of a change to the source, so `titles.toml` has a label
for each fault with its titles. A pair that it lacks is printed, to be labelled and pasted there.
"""

import argparse
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import tomli_w
from tools.diagnosis_score.limits import OutOfTime, limit_memory, limited_time
from tools.diagnosis_score.planted import SPEC, Planted
from tools.diagnosis_score.strangers import held_out, wrong_answers
from tools.diagnosis_score.trial import ThirdParty

from dtype_conformance.planning.checks import select_checks
from dtype_conformance.planning.shapes import LARGE_SHAPES
from dtype_conformance.session import Session
from dtype_mutations.diagnosis import diagnose_with
from dtype_mutations.runner import MutantHost

LABELS = Path(__file__).with_suffix(".toml")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.diagnosis_score.titles")
    parser.add_argument("--seed", type=int, default=18)
    parser.add_argument("--count", type=int, default=100, help="how many of each of the two kinds")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # mutants overflow and divide by zero
    limit_memory()
    known = tomllib.loads(LABELS.read_text("utf-8"))
    counts: Counter[str] = Counter()
    with MutantHost() as host:
        kinds = wrong_answers(arguments.seed), held_out(arguments.seed)
        for name, titles in chain(*(islice(_titled(k, host), arguments.count) for k in kinds)):
            entry = known.get(name, {})
            label = entry["label"] if entry.get("titles") == titles else "unlabelled"
            counts[label] += 1
            if label == "unlabelled":
                print(tomli_w.dumps({name: {"titles": titles, "label": ""}}), flush=True)
    print(", ".join(f"{label}: {count} of {counts.total()}" for label, count in counts.items()))


def _titled(faults: Iterator[Planted], host: MutantHost) -> Iterator[tuple[str, list[str]]]:
    for planted in faults:
        try:
            with limited_time():
                titles = _titles(planted, host)
        except OutOfTime:
            print(f"# {planted.name} is left out, as it ran out of time", flush=True)
            host.stop()
            continue
        if titles:
            yield planted.name, titles


def _titles(planted: Planted, host: MutantHost) -> list[str]:
    implementation = ThirdParty(planted)
    session = Session(implementation, SPEC, planted.profile)
    further = session.in_missing_shapes(select_checks(SPEC, session.profile, sorted(planted.ops)))
    checks = [*implementation.checks(), *(c for c in further if c.shape not in LARGE_SHAPES)]
    outcomes = [session.run(check) for check in checks]
    causes = diagnose_with(host, session, outcomes)
    return [finding.title for finding in session.findings(outcomes, causes)] if causes else []


if __name__ == "__main__":
    main()
