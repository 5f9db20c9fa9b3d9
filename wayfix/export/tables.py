"""CSV, GeoJSON and Parquet."""

import json
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from wayfix.export.query import NUMBER_TYPES, Column, Query
from wayfix.results import inert
from wayfix_loaders.values.text import map_distinct

_NOT_TEXT = (*NUMBER_TYPES, "bool", "timestamptz", "timestamp", "date", "interval")
_ARROW_TYPES = {
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float4": pa.float32(),
    "float8": pa.float64(),
    "numeric": pa.float64(),
    "bool": pa.bool_(),
    "timestamptz": pa.timestamp("us", "UTC"),
    "timestamp": pa.timestamp("us"),
    "date": pa.date32(),
    "interval": pa.duration("us"),
    **dict.fromkeys(("bytea", "geometry", "geography"), pa.binary()),
}
_LIST_TYPES = {"_text": pa.string(), "_int2": pa.int16(), "_int4": pa.int32(), "_int8": pa.int64(), "_bool": pa.bool_()}
_ROW_GROUP_BYTES = 32 << 20


def joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def write_all(file: IO[bytes], texts: pa.Array) -> None:
    file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_buffer())


def write_csv(query: Query, file: IO[bytes]) -> None:
    write_all(file, _csv_lines([_csv_text(pa.array([column.name])) for column in query.columns]))
    for batch in query.batches([column.as_text for column in query.columns]):
        pairs = zip(query.columns, batch, strict=True)
        write_all(
            file, _csv_lines([cells if column.type in _NOT_TEXT else _csv_text(cells) for column, cells in pairs])
        )


def _csv_text(texts: pa.Array) -> pa.Array:
    texts = map_distinct(texts, inert, pa.string())
    quoted = joined('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(texts, '^$|[",;\t\r\n]'), quoted, texts)


def _csv_lines(columns: list[pa.Array]) -> pa.Array:
    lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
    # Readers skip an empty line, and the row would be lost.
    return joined(pc.if_else(pc.equal(lines, ""), '""', lines), "\n")


def write_geojson(query: Query, file: IO[bytes]) -> None:
    geometry, others = query.geometry()
    named = ", ".join(f"{column.as_text} as {query.quoted(column.name)}" for column in others)
    properties = f"(select row_to_json(properties.*) from (select {named}) as properties)"
    file.write(b'{"type":"FeatureCollection","features":[')
    is_first = True
    # The right-hand rule is RFC 7946's.
    for shapes, values in query.batches(
        [f"st_asgeojson(st_forcepolygonccw(st_curvetoline({geometry})), 9, 0)", properties]
    ):
        features = joined('\n{"type":"Feature","geometry":', shapes.fill_null("null"), ',"properties":', values, "}")
        write_all(file, joined(pa.array(["" if is_first else ",", *[","] * (len(features) - 1)]), features))
        is_first = False
    file.write(b"\n]}\n")


def write_parquet(query: Query, file: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema([(column.name, _arrow_type(column)) for column in query.columns])
    if spatial := [column.name for column in query.columns if column.is_spatial]:
        shapes = dict.fromkeys(spatial, {"encoding": "WKB", "geometry_types": []})  # noqa: RUF024
        schema = schema.with_metadata(
            {"geo": json.dumps({"version": "1.1.0", "primary_column": spatial[0], "columns": shapes})}
        )
    group: list[pa.RecordBatch] = []
    with ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in query.batches([_parquet_text(column) for column in query.columns]):
            group.append(pa.record_batch(list(map(_typed, batch, schema.types)), schema=schema))
            if sum(part.nbytes for part in group) > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group = []
        writer.write_table(pa.Table.from_batches(group, schema))


def _arrow_type(column: Column) -> pa.DataType:
    if column.type in _LIST_TYPES or column.type in ("_float4", "_float8"):
        return pa.list_(_LIST_TYPES.get(column.type, pa.float64()))
    return _ARROW_TYPES.get(column.type, pa.string())


def _parquet_text(column: Column) -> str:
    """An expression whose text Arrow can read. Parquet has no infinite times, so those become NULL."""
    value = column.alias
    if pa.types.is_list(_arrow_type(column)):
        return f"case when {value} is not null then to_json(array(select unnest({value}))) end"
    if column.type in ("timestamptz", "timestamp", "interval"):
        return f"case when isfinite({value}) then (extract(epoch from {value}) * 1000000)::bigint end"
    if column.is_spatial:
        return f"encode(st_asbinary({column.in_degrees}), 'hex')"
    others = {"date": f"case when isfinite({value}) then {value} - date '1970-01-01' end", "bool": f"{value}::text"}
    return (others | {"bytea": f"encode({value}, 'hex')"}).get(column.type, value)


def _typed(texts: pa.Array, arrow_type: pa.DataType) -> pa.Array:
    if pa.types.is_list(arrow_type):
        return map_distinct(texts, _floats if pa.types.is_floating(arrow_type.value_type) else json.loads, arrow_type)
    if pa.types.is_binary(arrow_type):
        return pa.array([None if text is None else bytes.fromhex(text) for text in texts.to_pylist()], arrow_type)
    if pa.types.is_temporal(arrow_type):
        texts = texts.cast(pa.int32() if pa.types.is_date(arrow_type) else pa.int64())
    return texts.cast(arrow_type)


def _floats(text: str) -> list[float | None]:
    """JSON has NaN and infinity only as strings."""
    return [None if value is None else float(value) for value in json.loads(text)]
