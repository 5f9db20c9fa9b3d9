"""Positions from measurements of transmitters."""
