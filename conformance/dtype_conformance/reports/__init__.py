"""The outputs of a report."""
