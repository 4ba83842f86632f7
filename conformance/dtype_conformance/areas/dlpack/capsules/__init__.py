"""Real DLPack capsules, made and read with ctypes alone. This runs beside the implementation."""
