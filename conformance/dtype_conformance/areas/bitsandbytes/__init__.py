"""bitsandbytes' 4-bit tensors: NF4 and fp4, in blocks of any size, with plain or nested scales."""
