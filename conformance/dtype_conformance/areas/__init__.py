"""What is particular to each subject. `dtype_conformance.area` says what a folder here holds."""
