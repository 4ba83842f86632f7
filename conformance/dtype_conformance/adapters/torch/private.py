"""torch's quantised products have only private names, which any release may lack."""

import torch


def require_private(*names: str) -> None:
    for name in names:
        if not hasattr(torch, name):
            raise NotImplementedError(f"this release lacks the private `{name}`")
