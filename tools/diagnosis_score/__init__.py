"""Measure how often a diagnosis is right, for docs/appendix/diagnosis.md."""
