"""Columns to PostgreSQL's binary COPY format, without a Python step per row."""

import ipaddress
import json
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEADER = b"PGCOPY\n\xff\r\n\x00" + bytes(8)
TRAILER = b"\xff\xff"
INSTANT = pa.timestamp("us", "UTC")

_NULL = b"\xff\xff\xff\xff"
_MICROSECONDS_FROM_1970_TO_2000 = 946_684_800_000_000
_ELEMENT_OIDS = {pa.string(): 25, pa.int64(): 20, pa.float64(): 701}
# By the names in pg_type, where an array's is its element's behind an underscore.
_ARROW_TYPES = {
    "int2": pa.int16(),
    "int4": pa.int32(),
    "int8": pa.int64(),
    "float8": pa.float64(),
    "bool": pa.bool_(),
    "timestamptz": INSTANT,
    "text": pa.string(),
    "cidr": pa.binary(),
    "jsonb": pa.binary(),
    "geometry": pa.binary(),
    "_text": pa.list_(pa.string()),
    "_int8": pa.list_(pa.int64()),
    "_float8": pa.list_(pa.float64()),
}


def is_column(values: Any) -> bool:
    """Anything else is one value for all rows."""
    return isinstance(values, (list, np.ndarray, pa.Array, pa.ChunkedArray))


def to_arrow(values: Any, sql_type: str) -> pa.Array:
    """Lists, numpy or Arrow arrays as what the server expects for a type, with NaN and NaT as NULL.

    Instants are UTC datetime64, aware datetimes or Arrow timestamps; jsonb is JSON text or a list of dicts; geometry
    is WKB, and takes the column's SRID; cidr is text.
    """
    arrow_type = _ARROW_TYPES[sql_type]
    if sql_type == "cidr":
        values = [_network(text) for text in pa.array(values).to_pylist()]
    if isinstance(values, list):
        if sql_type == "jsonb":
            values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
        values = pa.array(values, arrow_type, from_pandas=True)
    elif isinstance(values, np.ndarray):
        values = pa.array(values, from_pandas=True)
    elif isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if values.null_count == len(values):
        return pa.nulls(len(values), arrow_type)
    values = values if values.type == arrow_type else values.cast(arrow_type)
    return _joined(b"\x01", values) if sql_type == "jsonb" else values


def encode_rows(columns: Mapping[str, pa.Array], n_rows: int) -> tuple[list[str], memoryview]:
    """The order in which the columns were encoded, and the rows. A column of one value is repeated for every row."""
    constant = [name for name, values in columns.items() if len(values) == 1]
    # Fields that have the same size in every row are laid out together, much faster than they could be joined.
    dense = [
        name
        for name, values in columns.items()
        if name not in constant and pa.types.is_primitive(values.type) and not values.null_count
    ]
    ragged = [name for name in columns if name not in (*constant, *dense)]
    prefix = struct.pack(">h", len(columns)) + b"".join(_fields(columns[name])[0].as_py() or _NULL for name in constant)
    rows = _as_binary(_records([_numbers(columns[name]) for name in dense], n_rows, prefix))
    if ragged:
        fields = [_fields(columns[name]) for name in ragged]
        rows = pc.binary_join_element_wise(rows, *fields, b"", null_handling="replace", null_replacement=_NULL)
    _, offsets, data = rows.buffers()
    return [*constant, *dense, *ragged], memoryview(data).cast("B")[: np.frombuffer(offsets, np.int32)[n_rows]]


def _network(text: str) -> bytes:
    network = ipaddress.ip_network(text)
    address = network.network_address.packed
    return bytes([2 if network.version == 4 else 3, network.prefixlen, 1, len(address)]) + address


def _joined(*parts: Any) -> pa.Array:
    return pc.binary_join_element_wise(*parts, b"")


def _numbers(values: pa.Array) -> np.ndarray:
    if pa.types.is_timestamp(values.type):
        return _numbers(values.view(pa.int64())) - _MICROSECONDS_FROM_1970_TO_2000
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    return (values.fill_null(0) if values.null_count else values).to_numpy()


def _records(columns: list[np.ndarray], n_rows: int, prefix: bytes = b"") -> np.ndarray:
    """Per row the prefix, then each number behind its length."""
    template = prefix + b"".join(struct.pack(">i", numbers.itemsize) + bytes(numbers.itemsize) for numbers in columns)
    data, offset = bytearray(template) * n_rows, len(prefix)
    for numbers in columns:
        np.ndarray(n_rows, numbers.dtype.newbyteorder(">"), data, offset + 4, (len(template),))[:] = numbers
        offset += 4 + numbers.itemsize
    return np.frombuffer(data, f"V{len(template)}")


def _as_binary(records: np.ndarray, is_valid: pa.Array | None = None) -> pa.Array:
    offsets = np.arange(len(records) + 1, dtype=np.int32) * np.int32(records.itemsize)
    validity = None if is_valid is None else is_valid.buffers()[1]
    return pa.Array.from_buffers(pa.binary(), len(records), [validity, pa.py_buffer(offsets), pa.py_buffer(records)])


def _big_endian_int32(numbers: pa.Array) -> pa.Array:
    return _as_binary(_numbers(numbers).astype(">i4"))


def _fields(values: pa.Array) -> pa.Array:
    """Each value behind its length. NULL stays NULL."""
    if len(values) == 0:
        return pa.array([], pa.binary())
    if pa.types.is_list(values.type):
        values = _array_payloads(values)
    if not pa.types.is_primitive(values.type):
        return _joined(_big_endian_int32(pc.binary_length(values)), values.view(pa.binary()))
    is_valid = pc.invert(values.is_null()) if values.null_count else None
    return _as_binary(_records([_numbers(values)], len(values)), is_valid)


def _array_payloads(lists: pa.ListArray) -> pa.Array:
    elements = pa.ListArray.from_arrays(lists.offsets, _fields(lists.values).fill_null(_NULL))
    one_dimension = struct.pack(">iii", 1, 0, _ELEMENT_OIDS[lists.type.value_type])
    lengths, lower_bound = _big_endian_int32(lists.value_lengths()), struct.pack(">i", 1)
    payloads = _joined(one_dimension, lengths, lower_bound, pc.binary_join(elements, b""))
    return pc.if_else(lists.is_null(), None, payloads) if lists.null_count else payloads
