"""What the floats, the block formats and ggml's types are made of. `dtypes.py` names them."""
