"""MX, NVFP4 and NF4, as codes and scales."""
