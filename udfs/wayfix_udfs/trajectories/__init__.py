"""Smoothing, simplifying, comparing and clustering tracks."""
