"""The tables of schema raw. Alembic revisions create them, and a test holds the two together."""

from wayfix_loaders.tables import custody, maps, positions, signals
from wayfix_loaders.tables.columns import metadata

__all__ = ["custody", "maps", "metadata", "positions", "signals"]
