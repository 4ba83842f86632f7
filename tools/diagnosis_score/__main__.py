"""`python -m tools.diagnosis_score [--count N] [SET...]` prints the shares for each set."""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import get_args

from tools.diagnosis_score.limits import CPU_SECONDS, OutOfTime, limit_memory, limited_time
from tools.diagnosis_score.planted import Planted, listed, pairs, unlisted
from tools.diagnosis_score.trial import Grade, Trial, run_trial

from dtype_mutations.runner import MutantHost
from dtype_spec.errors import NoVerdictError

# Each set, and how many of it are diagnosed. None is all.
SETS: dict[str, tuple[Callable[[int], Iterator[Planted]], int | None]] = {
    "listed": (listed, None),
    "pairs": (partial(pairs, same_operation=False), 50),
    "same-operation-pairs": (partial(pairs, same_operation=True), 100),
    "mutmut": (unlisted, 100),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.diagnosis_score")
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(SETS)}")
    parser.add_argument("--count", type=int, help="how many of each set to diagnose")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.sets) - set(SETS):
        parser.error(f"there is no set {min(unknown)}")
    warnings.simplefilter("ignore")  # mutants overflow and divide by zero
    limit_memory()
    missed_listed = False
    with MutantHost() as host:
        for name in arguments.sets or SETS:
            generate, count = SETS[name]
            trials = list(islice(_trials(generate(arguments.seed), host), arguments.count or count))
            print(_shares(name, trials), flush=True)
            missed_listed |= name == "listed" and any(t.grade != "named rightly" for t in trials)
    return int(missed_listed)


def _trials(implementations: Iterator[Planted], host: MutantHost) -> Iterator[Trial]:
    """Print each that is not named rightly, and each that is left out, with the reason."""
    for planted in implementations:
        try:
            with limited_time():
                trial, remark = run_trial(planted, host), "left out, as it fails no check"
        except NoVerdictError as error:
            trial, remark = None, f"left out, as it does not load: {error}"
        except OutOfTime:
            trial, remark = None, f"left out, as it ran for {CPU_SECONDS} s"
            host.stop()
        if trial:
            remark = f"{trial.grade}: {'; '.join(c.fault or c.title for c in trial.causes)}"
        if not trial or trial.grade != "named rightly":
            print(f"  {planted.name}: {remark}", flush=True)
        if trial:
            yield trial._replace(causes=[cause._replace(observations={}) for cause in trial.causes])


def _shares(name: str, trials: list[Trial]) -> str:
    counts: Counter[str] = Counter(trial.grade for trial in trials)
    counts["one finding"] = sum(len(trial.causes) == 1 for trial in trials)
    labels = *get_args(Grade), "one finding"
    shares = [f"{label} {counts[label]} ({counts[label] / len(trials):.1%})" for label in labels]
    return f"{name}, {len(trials)} in all: {', '.join(shares)}"


if __name__ == "__main__":
    sys.exit(main())
