"""One reader for every table, whether it comes as CSV, XLSX, Parquet or a DataFrame."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from wayfix_loaders import archives
from wayfix_loaders.errors import NoEvidence
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.source import Source

if TYPE_CHECKING:
    from wayfix_loaders.load import Load

Reader = Callable[["Load"], None]

_OFFICE_PARTS = {"xl/workbook.xml", "[Content_Types].xml", "META-INF/manifest.xml"}


def is_office_file(source: Source) -> bool:
    """Office files are zip archives, but their members mean nothing apart."""
    return archives.is_zip(source) and not _OFFICE_PARTS.isdisjoint(archives.zip_sizes(source))


def reader_of_file(source: Source, options: LoadOptions) -> tuple[str, Reader]:
    """The name of a file's table format and the function that loads it. Raises NoEvidence if it has none."""
    from wayfix_loaders.tabular import delimited, frames, workbook

    if is_office_file(source):
        if "xl/workbook.xml" not in archives.zip_sizes(source):
            raise NoEvidence("is an office document, but no XLSX workbook; save a table as XLSX or CSV")
        return workbook.reader_of_workbook(source, options)
    if source.head.startswith(b"PAR1"):
        return frames.reader_of_parquet(source, options)
    return delimited.reader_of_text(source, options)
