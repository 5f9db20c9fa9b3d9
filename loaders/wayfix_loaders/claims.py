"""Visits and trips that a provider inferred or a user entered."""

import math
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from wayfix_loaders.load import Load, flag_lists
from wayfix_loaders.values.times import TimeReader

Position = tuple[float, float, bool]


class Claims:
    """Collects the rows of provider_visits or provider_trips, so that their times are read a column at a time."""

    def __init__(self, load: Load, table: str, time_reader: TimeReader) -> None:
        self._load = load
        self._table = table
        self._time_reader = time_reader
        self._rows: list[dict[str, Any]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self,
        device_id: int,
        interval: tuple[str | None, str | None],
        positions: dict[str, Position],
        details: Any,
        /,
        **columns: Any,
    ) -> None:
        """Count and keep one claim. `positions` are (lon, lat, has overflowed) by the prefix of their columns."""
        row = {"record_number": self._load.count_one(), "device_id": device_id, "interval": interval, **columns}
        row["details"] = msgspec.json.encode(details).decode().replace("\\u0000", "\\ufffd")
        row["coordinate_overflow"] = row["unreadable_value"] = False
        for prefix, (lon, lat, has_overflowed) in positions.items():
            is_sound = abs(lon) <= 180 and abs(lat) <= 90
            row[f"{prefix}lon"], row[f"{prefix}lat"] = (lon, lat) if is_sound else (None, None)
            row["coordinate_overflow"] |= has_overflowed
            row["unreadable_value"] |= not is_sound and not (math.isnan(lon) and math.isnan(lat))
        self._rows.append(row)

    def write(self) -> None:
        if not self._rows:
            return
        rows, self._rows = self._rows, []
        columns = {name: [row.get(name) for row in rows] for name in {name: 0 for row in rows for name in row}}
        start, end = (
            self._time_reader.read(pa.array(texts, pa.string())) for texts in zip(*columns.pop("interval"), strict=True)
        )
        flags = {name: np.array(columns.pop(name)) for name in ("coordinate_overflow", "unreadable_value")}
        flags |= {"assumed_zone": start.is_zone_assumed | end.is_zone_assumed, "ends_before_start": end.at < start.at}
        is_sound = self._load.reject_where(np.array(columns["record_number"]), {"no readable time": np.isnat(start.at)})
        times = {"started_at": start.at, "ended_at": end.at, "flags": flag_lists(flags, len(rows))}
        self._load.write(self._table, columns | times, where=is_sound)
