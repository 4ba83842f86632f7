"""The report of a `check`: the one value that every output is made from, and its JSON form."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from dtype_conformance import VERSION
from dtype_conformance.judging.result import Result, Verdict
from dtype_conformance.reports.run import Run
from dtype_conformance.reports.terminal import report_text

# Those by which libraries choose their kernels, as Linux names them on x86 and on Arm.
_INSTRUCTION_SETS = (
    *("ssse3", "sse4_2", "avx", "f16c", "fma", "avx2", "avx_vnni"),
    *("avx512f", "avx512_vnni", "avx512_bf16", "avx512_fp16", "amx_int8", "amx_bf16"),
    *("asimd", "asimdhp", "asimddp", "i8mm", "bf16", "sve", "sve2", "sme"),
)


class Report(Run):
    """What a run found. `ok` is its verdict, and `findings` are the faults, the worst first."""

    def __repr__(self) -> str:
        """What the terminal shows, for a notebook or a failed `assert`.

        Pytest shortens this, so our plugin adds the whole of it to the test's failure.
        """
        return report_text(self)


def summarize(results: Iterable[Result]) -> dict[Verdict, int]:
    counts = Counter(result.verdict for result in results)
    return {verdict: counts[verdict] for verdict in get_args(Verdict)}


def environment() -> dict[str, str]:
    system = os.uname()
    # A library picks its vector code by the processor, so a fault may show on only some.
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    named = re.search(r"^model name\s*: (.+)", text, re.M)
    flags = set(text.split())
    return {
        "dtypeproof": VERSION,
        "system": system.sysname,
        "machine": system.machine,
        "cpu": named[1] if named else system.machine,
        "instruction_sets": " ".join(name for name in _INSTRUCTION_SETS if name in flags),
    }
