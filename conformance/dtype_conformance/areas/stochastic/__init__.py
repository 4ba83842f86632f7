"""Casts that round at random. docs/stochastic.md derives the bounds."""
