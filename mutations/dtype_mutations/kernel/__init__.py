"""Kernel faults: mutants of the loops around a formula, where listed mutants change the formula."""
