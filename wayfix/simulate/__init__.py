"""Simulated evidence with known truth, written as the files that real devices give."""
