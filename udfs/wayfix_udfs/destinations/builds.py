"""What the dbt models call."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wayfix_udfs import plain_json
from wayfix_udfs.arguments import require_positive
from wayfix_udfs.arrays import distinct
from wayfix_udfs.destinations import cells, stored
from wayfix_udfs.destinations.backtests import TripRow, VisitRow, backtest_trips, backtest_visits
from wayfix_udfs.destinations.eras import fit_eras
from wayfix_udfs.destinations.history import History, stays_of, with_stay_places, with_trip_places
from wayfix_udfs.destinations.predestination_fit import MIN_EARLIER_TRIPS
from wayfix_udfs.destinations.trips import STAGES, TRIP, Path
from wayfix_udfs.packed import unpack_track

_RECORD = np.dtype([("trip", TRIP), ("stages", STAGES)])


def trip_record(track: bytes, utc_offset_s: float, origin: list[float], destination: list[float]) -> bytes:
    path = Path(unpack_track(track))
    return path.summary(utc_offset_s, origin, destination).tobytes() + path.stages().tobytes()


def packed_history(
    records: bytes | None, stays: list[list[float]] | None, place_radius_m: float
) -> tuple[bytes, bytes, bytes, list[int]]:
    """Trips, stages, stays, and the cells from which Predestination will need driving times."""
    require_positive(place_radius_m=place_radius_m)
    trips = np.frombuffer(records or b"", _RECORD)
    packed_stays = with_stay_places(stays_of(stays), place_radius_m).tobytes() if stays else b""
    if not len(trips):
        return b"", b"", packed_stays, []
    later = trips["stages"][MIN_EARLIER_TRIPS:]
    entered = distinct(np.ravel([later["backtest"]["cells"], later["training"]["cells"]]))
    return (
        with_trip_places(trips["trip"], place_radius_m).tobytes(),
        trips["stages"].tobytes(),
        packed_stays,
        entered[entered > 0].tolist(),
    )


def fitted(plpy: Any) -> str | None:
    return plain_json.dumps(
        {"parameters": fit_eras(stored.training_histories(plpy), stored.built_ground(plpy.execute))}
    )


def trip_backtests(
    plpy: Any, trips: bytes, stages: bytes, is_wanted: list[bool], tries_each_term: bool
) -> list[TripRow]:
    eras, ground = stored.model(plpy.execute).trips, stored.built_ground(plpy.execute)
    return list(backtest_trips(History.unpacked(trips, stages, None), is_wanted, eras, ground, tries_each_term))


def visit_backtests(plpy: Any, stays: bytes, markov_orders: Sequence[int]) -> list[VisitRow]:
    history = History.unpacked(None, None, stays)
    return list(backtest_visits(history.stays, stored.model(plpy.execute).visits, sorted(set(markov_orders))))


def boxes_in(west: float, south: float, east: float, north: float) -> list[tuple]:
    found = cells.cells_in_box(west, south, east, north)
    return list(zip(found.tolist(), *cells.bounds_of(found).T.tolist(), strict=True))


def cells_holding(lon: list[float], lat: list[float]) -> list[tuple]:
    found = np.unique(cells.cell_at(np.array(lon), np.array(lat)))
    return list(zip(found.tolist(), *(axis.tolist() for axis in cells.middle_of(found)), strict=True))


def windows_of(origins: list[int]) -> list[tuple[list[int], list[int]]]:
    """The origins that share a window, with its cells."""
    listed = np.array(origins, np.int64)
    blocks = cells.block_of(listed)
    return [
        (listed[blocks == block].tolist(), cells.square_around(block).tolist()) for block in np.unique(blocks).tolist()
    ]
