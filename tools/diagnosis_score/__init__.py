"""Measure how often a diagnosis is right. docs/appendix/diagnosis.md has the method and the figures."""
