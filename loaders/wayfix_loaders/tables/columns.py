"""Columns that several tables share."""

from typing import Any

from sqlalchemy import ARRAY, Column, DateTime, Double, Index, Integer, MetaData, Table, Text

metadata = MetaData(schema="raw")
Instant = DateTime(timezone=True)


def required(name: str, kind: Any, comment: str) -> Column[Any]:
    return Column(name, kind, nullable=False, comment=comment)


def optional(name: str, kind: Any, comment: str) -> Column[Any]:
    return Column(name, kind, comment=comment)


def position(of: str, prefix: str = "", *, is_required: bool = False) -> list[Column[Any]]:
    column = required if is_required else optional
    return [
        column(f"{prefix}lon", Double, f"Longitude of {of}, WGS84 degrees."),
        column(f"{prefix}lat", Double, f"Latitude of {of}, WGS84 degrees."),
    ]


def flags() -> Column[Any]:
    return optional("flags", ARRAY(Text), "Repairs made and doubts raised while loading. NULL when there are none.")


def evidence_table(name: str, comment: str, *columns: Column[Any] | Index) -> Table:
    """A table whose rows point to their source record. Foreign keys would halve the speed of COPY, so it has none."""
    return Table(
        name,
        metadata,
        *columns,
        required("load_id", Integer, "The load that brought this row."),
        required("record_number", Integer, "Its line, row or ordinal in the loaded file, counted from 1."),
        comment=comment,
    )


def device_table(name: str, comment: str, time: Column[Any], *columns: Column[Any]) -> Table:
    """Evidence about one device, indexed by time."""
    return evidence_table(
        name,
        comment,
        required("subject_id", Integer, "The subject that the device belongs to."),
        required("device_id", Integer, "The device."),
        time,
        *columns,
        Index(f"{name}_by_device", "subject_id", "device_id", time.name),
    )
