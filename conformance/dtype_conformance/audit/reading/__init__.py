"""From a checkpoint's files to tensors that can be decoded a few rows at a time."""
