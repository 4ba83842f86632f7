"""Measure how often a diagnosis is right. docs/diagnosis.md has the method and the figures."""
