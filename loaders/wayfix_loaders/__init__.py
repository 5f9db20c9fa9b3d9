"""Files to rows: a module per format, one bulk writer, and the table definitions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wayfix_loaders.errors import BadInput
from wayfix_loaders.options import LoadOptions

if TYPE_CHECKING:
    from wayfix_loaders.loading import load_dataframe, load_paths

__all__ = ["BadInput", "LoadOptions", "load_dataframe", "load_paths"]


def __getattr__(name: str) -> Any:
    # Every command imports BadInput, but only loading should pay for pyarrow and SQLAlchemy.
    if name in ("load_dataframe", "load_paths"):
        return getattr(import_module("wayfix_loaders.loading"), name)
    raise AttributeError(name)
