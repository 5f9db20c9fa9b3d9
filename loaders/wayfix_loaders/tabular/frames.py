"""Tables whose columns already have types: Parquet files and DataFrames."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from wayfix_loaders import registry
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.source import Source
from wayfix_loaders.tabular import Reader
from wayfix_loaders.tabular.table import Batch, Table, unknown_table

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 50_000


def reader_of_parquet(source: Source, options: LoadOptions) -> tuple[str, Reader]:
    from pyarrow.parquet import ParquetFile

    with source.open_seekable() as file:
        names = ParquetFile(file).schema_arrow.names
    table_format = _format(names, options)

    def read(load: Load) -> None:
        with source.open_seekable() as file:
            batches = ParquetFile(file, pre_buffer=False).iter_batches(_BATCH_ROWS, use_threads=False)
            table_format.read(load, Table(load, names, _numbered(batches)))

    return f"{table_format.name}_parquet", read


def of_dataframe(frame: "pd.DataFrame") -> tuple[pa.Table, pa.Buffer]:
    """The frame with its named index levels as columns, and bytes that identify its content."""
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame.columns])
    columns = []
    for _, values in frame.items():
        try:
            column = pa.chunked_array(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError):
            column = pa.chunked_array(pa.array(values.map(str).where(values.notna()), pa.string(), from_pandas=True))
        columns.append(_plain(column.combine_chunks()))
    table = pa.table(columns, names=[str(name) for name in frame.columns])
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return table, sink.getvalue()


def reader_of_arrow(table: pa.Table, options: LoadOptions) -> tuple[str, Reader]:
    table_format = _format(table.column_names, options)

    def read(load: Load) -> None:
        table_format.read(load, Table(load, table.column_names, _numbered(table.to_batches(_BATCH_ROWS))))

    return f"{table_format.name}_dataframe", read


def _format(names: list[str], options: LoadOptions) -> registry.TableFormat:
    if (found := registry.table_format(names, options)) is None:
        raise unknown_table([names])
    return found


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[Batch]:
    n_rows = 0
    for batch in batches:
        yield np.arange(n_rows + 1, n_rows + len(batch) + 1), [_plain(column) for column in batch.columns]
        n_rows += len(batch)


def _plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_nested(column.type):
        return pa.nulls(len(column), pa.string())
    is_text = pa.types.is_large_string(column.type) or pa.types.is_string_view(column.type)
    return column.cast(pa.string()) if is_text or pa.types.is_null(column.type) else column
