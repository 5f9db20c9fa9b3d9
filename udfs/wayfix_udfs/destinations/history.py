"""A device's trips and stays in order of time, with places numbered as they came to be known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayfix_udfs.destinations.places import number_places
from wayfix_udfs.destinations.trips import STAGES, TRIP
from wayfix_udfs.destinations.visits import STAY
from wayfix_udfs.earth import earth_centred


class History(NamedTuple):
    trips: np.ndarray
    stages: np.ndarray  # of each trip; only fitting and backtests need them
    stays: np.ndarray

    @classmethod
    def unpacked(cls, trips: bytes | None, stages: bytes | None, stays: bytes | None) -> "History":
        return cls(
            np.frombuffer(trips or b"", TRIP), np.frombuffer(stages or b"", STAGES), np.frombuffer(stays or b"", STAY)
        )


def stays_of(rows: Sequence[Sequence[float]]) -> np.ndarray:
    """From rows of start, end, UTC offset, and longitude and latitude of the centre and of the fix at the end."""
    started_s, ended_s, utc_offset_s, lon, lat, end_lon, end_lat = np.reshape(rows, (-1, 7)).T
    stays = np.zeros(len(lon), STAY)
    stays["started_s"], stays["ended_s"], stays["utc_offset_s"] = started_s, ended_s, utc_offset_s
    stays["point"], stays["place"] = earth_centred(lon, lat), -1
    stays["exit"] = earth_centred(end_lon, end_lat) - stays["point"]
    return stays


def with_trip_places(trips: np.ndarray, radius_m: float) -> np.ndarray:
    """Numbers the ends that have no place yet, which are the last ones."""
    trips = trips.copy()
    places = np.column_stack([trips["origin_place"], trips["destination_place"]]).ravel()
    ends = np.stack([trips["origin"], trips["destination"]], axis=1).reshape(-1, 3)
    places = number_places(ends, radius_m, places[places >= 0])
    trips["origin_place"], trips["destination_place"] = places[::2], places[1::2]
    return trips


def with_stay_places(stays: np.ndarray, radius_m: float) -> np.ndarray:
    stays = stays.copy()
    stays["place"] = number_places(stays["point"], radius_m, stays["place"][stays["place"] >= 0])
    return stays
