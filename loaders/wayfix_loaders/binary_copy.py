"""Columns to PostgreSQL's binary COPY format, without a Python step per row."""

import json
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from geoalchemy2 import Geometry
from sqlalchemy.dialects.postgresql import JSONB

HEADER = b"PGCOPY\n\xff\r\n\x00" + bytes(8)
TRAILER = b"\xff\xff"
INSTANT = pa.timestamp("us", "UTC")

_NULL = b"\xff\xff\xff\xff"
_MICROSECONDS_FROM_1970_TO_2000 = 946_684_800_000_000
_ELEMENT_OIDS = {pa.string(): 25, pa.int64(): 20}
# Subclasses come before their bases.
_ARROW_TYPES = (
    (sa.SmallInteger, pa.int16()),
    (sa.BigInteger, pa.int64()),
    (sa.Integer, pa.int32()),
    (sa.Double, pa.float64()),
    (sa.Boolean, pa.bool_()),
    (sa.DateTime, INSTANT),
    ((sa.Text, JSONB), pa.string()),
    (Geometry, pa.binary()),
)


def _arrow_type(sql_type: Any) -> pa.DataType:
    if isinstance(sql_type, sa.ARRAY):
        return pa.list_(_arrow_type(sql_type.item_type))
    return next(arrow_type for kind, arrow_type in _ARROW_TYPES if isinstance(sql_type, kind))


def is_column(values: Any) -> bool:
    """Anything else is one value for all rows."""
    return isinstance(values, (list, np.ndarray, pa.Array, pa.ChunkedArray))


def to_arrow(values: Any, sql_type: Any) -> pa.Array:
    """Lists, numpy or Arrow arrays as the column's type, with NaN and NaT as NULL.

    Instants are UTC datetime64, aware datetimes or Arrow timestamps; jsonb is JSON text or a list of dicts; geometry
    is WKB, and takes the column's SRID.
    """
    arrow_type = _arrow_type(sql_type)
    if isinstance(values, list):
        if isinstance(sql_type, JSONB):
            values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
        return pa.array(values, arrow_type, from_pandas=True)
    if isinstance(values, np.ndarray):
        values = pa.array(values, from_pandas=True)
    return (values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values).cast(arrow_type)


def encode_rows(columns: Sequence[tuple[pa.Array, Any]]) -> memoryview:
    """The rows of (values, SQL type) columns. A column of one value is repeated for every row."""
    parts: list[Any] = [struct.pack(">h", len(columns))]
    for values, sql_type in columns:
        if isinstance(sql_type, JSONB):
            values = _joined(b"\x01", values.cast(pa.binary()))
        fields = _fields(values)
        if len(fields) > 1:
            parts.append(fields)
        elif isinstance(parts[-1], bytes):
            parts[-1] += fields[0].as_py() or _NULL
        else:
            parts.append(fields[0].as_py() or _NULL)
    if len(parts) == 1:
        return memoryview(parts[0])
    rows = pc.binary_join_element_wise(*parts, b"", null_handling="replace", null_replacement=_NULL)
    _, offsets, data = rows.buffers()
    return memoryview(data).cast("B")[: np.frombuffer(offsets, np.int32)[len(rows)]]


def _joined(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, b"")


def _as_binary(records: np.ndarray, is_valid: pa.Array | None = None) -> pa.Array:
    offsets = np.arange(len(records) + 1, dtype=np.int32) * np.int32(records.itemsize)
    validity = None if is_valid is None else is_valid.buffers()[1]
    return pa.Array.from_buffers(pa.binary(), len(records), [validity, pa.py_buffer(offsets), pa.py_buffer(records)])


def _big_endian_int32(numbers: pa.Array) -> pa.Array:
    return _as_binary(numbers.fill_null(0).to_numpy().astype(">i4"))


def _fields(values: pa.Array) -> pa.Array:
    """Each value behind its length. NULL stays NULL."""
    if pa.types.is_list(values.type):
        values = _array_payloads(values)
    if pa.types.is_string(values.type) or pa.types.is_binary(values.type):
        return _joined(_big_endian_int32(pc.binary_length(values)), values.cast(pa.binary()))
    if pa.types.is_timestamp(values.type):
        values = pc.subtract(values.cast(pa.int64()), _MICROSECONDS_FROM_1970_TO_2000)
    elif pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    numbers = values.fill_null(0).to_numpy()
    records = np.empty(len(numbers), [("length", ">i4"), ("value", numbers.dtype.newbyteorder(">"))])
    records["length"], records["value"] = numbers.itemsize, numbers
    return _as_binary(records, pc.invert(values.is_null()) if values.null_count else None)


def _array_payloads(lists: pa.ListArray) -> pa.Array:
    elements = pa.ListArray.from_arrays(lists.offsets, _fields(lists.values).fill_null(_NULL))
    one_dimension = struct.pack(">iii", 1, 0, _ELEMENT_OIDS[lists.type.value_type])
    lengths, lower_bound = _big_endian_int32(lists.value_lengths()), struct.pack(">i", 1)
    payloads = _joined(one_dimension, lengths, lower_bound, pc.binary_join(elements, b""))
    return pc.if_else(lists.is_null(), None, payloads)
