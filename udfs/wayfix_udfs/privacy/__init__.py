"""Attacks on tracks, defences against them, and what the defences cost."""
