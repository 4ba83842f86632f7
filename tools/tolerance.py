"""The table of docs/matmul.md, of what tolerance tests catch: `python -m tools.tolerance`.

Each listed fault of `quantized_matmul` is planted in the reference, and is tried in the dtypes of
the case that kills it. A tolerance test has its best case: the other side is the same kernel
without the fault. dtypeproof has only its grids, as each case was written for a fault.
"""

from collections.abc import Iterator

import numpy as np

from dtype_conformance.reports import markdown
from dtype_conformance.session import Session
from dtype_mutations.catalogue import load_catalogue, patched_sources
from dtype_mutations.runner import MutantHost
from dtype_reference import quantized_matmul
from dtype_reference.dtypes import Array, limits, lookup
from dtype_reference.quantization.per_axis import rounded_to
from dtype_spec.calls import Call, Values
from dtype_spec.loader import load_spec

OP = "quantized_matmul"
SHAPES = [(1, 16, 256), (2, 16, 4096)] * 20
GROUP = 32


def random_calls(dtype: str, real_dtype: str) -> Iterator[Values]:
    """Uniform numbers from -1 to 1, as ggml's test has, with the weights quantised by group."""
    random = np.random.default_rng(0)
    least, greatest = limits(lookup(dtype))
    for rows, outputs, columns in SHAPES:
        groups = random.uniform(-1, 1, (outputs, columns // GROUP, GROUP))
        low, high = groups.min(axis=-1), groups.max(axis=-1)
        if least < 0:
            scales, zero_points = np.maximum(high, -low) / greatest, np.zeros_like(low)
        else:
            scales = (high - low) / greatest
            zero_points = np.rint(-low / scales)
        codes = np.rint(groups / scales[..., np.newaxis]) + zero_points[..., np.newaxis]
        yield {
            "dtype": dtype,
            "reals": rounded_to(real_dtype, random.uniform(-1, 1, (rows, columns))).astype("f"),
            "values": codes.clip(least, greatest).astype(np.int64).reshape(outputs, columns),
            "scales": rounded_to(real_dtype, scales).astype("f"),
            "zero_points": zero_points.astype(np.int64),
            "block_size": GROUP,
            "real_dtype": real_dtype,
        }


def fails_each_tolerance(got: Array, right: Array) -> tuple[bool, bool]:
    nmse = np.square(got - right).sum() / np.square(right).sum()
    return not nmse <= 5e-4, not np.allclose(got, right, rtol=1e-2, atol=1e-2)


def fails_a_grid(session: Session, dtype: str) -> bool:
    grids = [c for c in session.checks(f"matmul/*/{dtype}/") if c.is_grid and c.ops[0] == OP]
    return any(session.run(check).result.is_failure for check in grids)


def table() -> str:
    spec, rows = load_spec(), []
    with MutantHost() as host:
        for name, mutant in load_catalogue().items():
            op, args = spec.cases[mutant.killer].outline[0]
            if op != OP:
                continue
            host.become(patched_sources(name, mutant))
            calls = list(random_calls(args["dtype"], args.get("real_dtype", "float32")))
            answers = list(host.ask([Call(OP, call) for call in calls]))
            failures = [
                fails_each_tolerance(answer.result["product"], quantized_matmul(**call))
                for call, answer in zip(calls, answers, strict=True)
            ]
            is_caught = fails_a_grid(Session(host, spec, "standard"), args["dtype"])
            counts = map(str, np.sum(failures, axis=0))
            rows.append([mutant.fault, "caught" if is_caught else "missed", *counts])
    return markdown.table(["the kernel", "dtypeproof", "NMSE", "allclose"], rows)


if __name__ == "__main__":
    print(table())
