"""Check an implementation of tensor dtypes against a mutation-tested spec, bit for bit.

The names in `__all__`, and the commands and their flags, are public. No other name here is.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dtypeproof.api import Finding, NoVerdictError, Report, check
    from dtypeproof.auditing import AuditFinding, AuditReport, audit

__all__ = ["AuditFinding", "AuditReport", "Finding", "NoVerdictError", "Report", "audit", "check"]


def __getattr__(name: str) -> object:
    """Every pytest run imports this package, and `--help` too, so the API loads on first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "auditing" if name.lower().startswith("audit") else "api"
    return getattr(importlib.import_module(f"dtypeproof.{module}"), name)
