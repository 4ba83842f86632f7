"""The benchmark of docs/appendix/benchmark.md: `python -m tools.bench`."""
