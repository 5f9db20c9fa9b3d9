"""Reads a device's stored track a day at a time, so that no value in the database has to hold all of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats, unpack_track

_WANTED = "(subject_id, device_id, kind) = ($1, $2, $3) and day between $4 and $5"
_SIZE = f"select coalesce(sum(n_fixes), 0) as n from analytics.tracks where {_WANTED}"
_PARTS = f"""
    select
        wayfix.pack(tracks.track) as track,
        case when doubted.fix_ids is not null then array(
            select place - 1 from unnest(tracks.fix_ids) with ordinality as listed (fix_id, place)
            where fix_id in (select unnest(doubted.fix_ids))
        ) end as doubted
    from (
        select day, track, fix_ids from analytics.tracks
        where {_WANTED} order by day
    ) as tracks
    cross join lateral (
        select array_agg(fix_id) as fix_ids from intermediate.int_fixes_doubted
        where (subject_id, device_id, day) = ($1, $2, tracks.day)
    ) as doubted
    order by tracks.day
"""
_KEY_TYPES = ["integer", "integer", "text", "date", "date"]
_PARTS_PER_FETCH = 4


@dataclass
class StoredTrack:
    fixes: Floats  # Without the doubted ones.
    part_starts: NDArray[np.int64]  # Counted with the doubted ones, as is the next.
    doubted: NDArray[np.int64]

    def places_in_parts(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where these of the fixes stand in their day's stored track, counted from 1."""
        stored = positions + np.searchsorted(self.doubted - np.arange(len(self.doubted)), positions, "right")
        return stored - self.part_starts[np.searchsorted(self.part_starts, stored, "right") - 1] + 1


def read_track(
    plpy: Any, subject_id: int, device_id: int, kind: str, first_day: str = "-infinity", last_day: str = "infinity"
) -> StoredTrack:
    key = [subject_id, device_id, kind, first_day, last_day]
    fixes = np.empty((plpy.prepare(_SIZE, _KEY_TYPES).execute(key)[0]["n"], 4))
    part_starts: list[int] = []
    doubted: list[int] = []
    n_kept = 0
    cursor = plpy.prepare(_PARTS, _KEY_TYPES).cursor(key)
    while rows := cursor.fetch(_PARTS_PER_FETCH):
        for row in rows:
            part = unpack_track(row["track"])
            part_starts.append(n_kept + len(doubted))
            if row["doubted"]:
                doubted.extend(sorted(part_starts[-1] + place for place in row["doubted"]))
                part = np.delete(part, row["doubted"], axis=0)
            fixes[n_kept : n_kept + len(part)] = part
            n_kept += len(part)
    cursor.close()
    return StoredTrack(fixes[:n_kept], np.array(part_starts, np.int64), np.array(doubted, np.int64))
