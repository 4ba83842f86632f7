"""Faults planted in the reference, to prove that the spec catches them. No name here is public."""
