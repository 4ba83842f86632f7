"""Puts the spec to an implementation. The adapter contract is public; the names here are not."""

VERSION = "0.3.0"
