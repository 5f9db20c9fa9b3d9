"""Reads a device's stored track a day at a time, so that no value in the database has to hold all of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats, unpack_track

_PARTS = """
    select
        wayfix.pack(track) as track,
        sum(n_fixes) over (order by day rows between unbounded preceding and unbounded following) as n_in_all,
        case when day >= (
            select min(day) from intermediate.int_fixes_doubted where (subject_id, device_id) = ($1, $2)
        ) then (
            select array(
                select place - 1 from unnest(tracks.fix_ids) with ordinality as listed (fix_id, place)
                where fix_id in (select unnest(doubted.fix_ids))
            )
            from (
                select array_agg(fix_id) as fix_ids from intermediate.int_fixes_doubted
                where (subject_id, device_id, day) = ($1, $2, tracks.day)
            ) as doubted
            where doubted.fix_ids is not null
        ) end as doubted
    from analytics.tracks
    where (subject_id, device_id, kind) = ($1, $2, $3) and day between $4 and $5
    order by day
"""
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


@cache
def _plan(plpy: Any) -> Any:
    """Planning takes longer than reading a short track."""
    return plpy.prepare(_PARTS, ["integer", "integer", "text", "date", "date"])


def _rows(plpy: Any, key: list[int | str]) -> Iterator[dict[str, Any]]:
    cursor = _plan(plpy).cursor(key)
    while len(rows := cursor.fetch(_PARTS_PER_FETCH)) == _PARTS_PER_FETCH:
        yield from rows
    yield from rows
    cursor.close()


def read_track(
    plpy: Any, subject_id: int, device_id: int, kind: str, first_day: str = "-infinity", last_day: str = "infinity"
) -> StoredTrack:
    fixes = np.empty((0, 4))
    part_starts: list[int] = []
    doubted: list[int] = []
    n_kept = 0
    for row in _rows(plpy, [subject_id, device_id, kind, first_day, last_day]):
        if not part_starts:
            fixes = np.empty((row["n_in_all"], 4))
        part = unpack_track(row["track"])
        part_starts.append(n_kept + len(doubted))
        if row["doubted"]:
            doubted.extend(sorted(part_starts[-1] + place for place in row["doubted"]))
            part = np.delete(part, row["doubted"], axis=0)
        fixes[n_kept : n_kept + len(part)] = part
        n_kept += len(part)
    return StoredTrack(fixes[:n_kept], np.array(part_starts, np.int64), np.array(doubted, np.int64))
