"""Print the table of docs/appendix/benchmark.md, and exit 1 if a target is missed."""

import argparse
import sys

from tools.bench.measures import Row, table
from tools.bench.rows import GROUPS

from dtype_conformance.reports.report import environment
from dtype_conformance.sweep.pool import core_count


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.bench", description=__doc__)
    parser.add_argument("--only", action="append", choices=GROUPS, help="a group of rows")
    rows: list[Row] = []
    for name in parser.parse_args().only or GROUPS:
        print(f"measuring {name}", file=sys.stderr)
        rows += GROUPS[name]()
    print(f"{table(rows)}\n\nMeasured on {core_count()} cores of {environment()['cpu']}.")
    return 0 if all(row.is_met for row in rows) else 1


sys.exit(main())
