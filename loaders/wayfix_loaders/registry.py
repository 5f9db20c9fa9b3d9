"""Finds a file's format. Every module of `formats` lists its own in FORMATS."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.header import Header

if TYPE_CHECKING:
    from wayfix_loaders.tabular.table import Table


@dataclass(frozen=True)
class Format:
    """A format that is recognised by a file's first bytes."""

    name: str
    detect: Callable[[Source], bool]
    read: Callable[[Load, Source], None]
    # Formats are tried from low to high, and all of them before any table.
    order: int = 50
    # Files with the same answer are parts of one export, and share the device that is made up for them.
    export_of: Callable[[Source], str] | None = None
    # The device that a file's folder names. The same bytes are then new evidence in another device's folder.
    device_of: Callable[[Source], str | None] = lambda source: None


@dataclass(frozen=True)
class TableFormat:
    """A table that is recognised by its header, in a CSV, XLSX or Parquet file or a DataFrame."""

    name: str
    detect: Callable[[Header, LoadOptions], bool]
    read: Callable[[Load, "Table"], None]
    # Specific layouts must come before the table of fixes, which is 80.
    order: int = 50


@cache
def _registered(kind: type) -> list[Any]:
    package = import_module("wayfix_loaders.formats")
    modules = [import_module(found.name) for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]
    formats = [entry for module in modules for entry in getattr(module, "FORMATS", ()) if isinstance(entry, kind)]
    return sorted(formats, key=lambda entry: (entry.order, entry.name))


def file_format(source: Source) -> Format | None:
    return next((entry for entry in _registered(Format) if entry.detect(source)), None)


def table_format(names: list[str], options: LoadOptions) -> TableFormat | None:
    header = Header(names)
    return next((entry for entry in _registered(TableFormat) if entry.detect(header, options)), None)
