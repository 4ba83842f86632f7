"""DLPack descriptors and capsules."""
