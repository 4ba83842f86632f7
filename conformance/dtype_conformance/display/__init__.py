"""Words, terminal text and drawings, which every stage may use."""
