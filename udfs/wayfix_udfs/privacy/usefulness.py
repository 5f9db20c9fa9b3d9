"""What is left of a device's trips and places once its track is protected."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from wayfix_udfs.mobility.episodes import Episodes
from wayfix_udfs.mobility.places import cluster_places
from wayfix_udfs.packed import TIME, Floats
from wayfix_udfs.privacy.cells import cells_of
from wayfix_udfs.privacy.defences import Protected, points_of
from wayfix_udfs.privacy.homes import stay_centres
from wayfix_udfs.surface import apart_m

FLOW_CELL_M = 1000
_FLOW_SHIFT_DEG = np.array([1.0, 0.003])  # Zones that lined up with the grid defence's cells would flatter it.
PLACE_RADIUS_M = 150.0

Flows = Counter[tuple[int, int]]


class Trips(NamedTuple):
    lengths_m: Floats
    flows: Flows


class Original:
    def __init__(self, track: Floats, found: Episodes) -> None:
        starts_s, ends_s = found.track[found.trips, TIME].T
        self._trip_firsts = np.searchsorted(track[:, TIME], starts_s)
        self._trip_lasts = np.searchsorted(track[:, TIME], ends_s, "right") - 1
        self.trips = self.trips_in(Protected.of(track))
        self._stays = points_of(stay_centres(found))
        lons, lats = stay_centres(found).T.tolist()
        numbers = cluster_places(lons, lats, None, None, "radius", PLACE_RADIUS_M, 1, None, 0) if lons else []
        self._places = np.array(numbers, np.int64)
        self.n_places = len(set(numbers))

    def trips_in(self, fixes: Protected) -> Trips:
        """Each original trip from its first remaining fix, for as long as the pseudonym lasts. Lost trips are 0 m."""
        firsts = np.searchsorted(fixes.sources, self._trip_firsts)
        lasts = np.searchsorted(fixes.sources, self._trip_lasts, "right") - 1
        lasts = np.minimum(lasts, np.searchsorted(fixes.pieces, np.append(fixes.pieces, -1)[firsts], "right") - 1)
        is_left = firsts < lasts
        firsts, lasts = firsts[is_left], lasts[is_left]
        points = points_of(fixes.track)
        so_far_m = np.append(0, np.cumsum(apart_m(points[1:], points[:-1])))
        lengths_m = np.zeros(len(is_left))
        lengths_m[is_left] = so_far_m[lasts] - so_far_m[firsts]
        origins, destinations = (
            cells_of(fixes.track[ends, :2] + _FLOW_SHIFT_DEG, FLOW_CELL_M).tolist() for ends in (firsts, lasts)
        )
        return Trips(lengths_m, Counter(zip(origins, destinations, strict=True)))

    def n_places_in(self, found: Episodes) -> int:
        """The original places at which the protected track still has a stay."""
        distances_m = KDTree(points_of(stay_centres(found))).query(self._stays, distance_upper_bound=PLACE_RADIUS_M)[0]
        return len(np.unique(self._places[distances_m < np.inf]))
