"""The spec and the dtypes in words, for `dtypeproof explain`."""
