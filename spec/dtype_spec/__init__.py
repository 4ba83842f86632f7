"""The spec: rules, cases, grids and profiles as TOML under `data/`, with their schema and loader.

The TOML format is public; the Python names here are not.
"""
