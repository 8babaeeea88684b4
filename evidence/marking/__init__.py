"""The parts of evidence/mark."""
