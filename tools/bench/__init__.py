"""The benchmark of docs/performance.md: `python -m tools.bench`."""
