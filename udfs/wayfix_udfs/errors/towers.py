"""The nearest cell towers of a position, among those in service at the time."""

from functools import lru_cache

import numpy as np

from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats

N_NEAREST = 3
# The largest GSM cell. A list without a nearer tower does not cover the place.
MAX_DISTANCE_M = 35_000


class Towers:
    def __init__(self, sites: Floats) -> None:
        """A row per site: longitude, latitude, and the first and last Unix second in service."""
        from scipy.spatial import KDTree

        self.tree = KDTree(earth_centred(sites[:, 0], sites[:, 1]), balanced_tree=False)
        # The tree answers "none in range" with an index one past the end.
        self.since, self.until = np.append(sites[:, 2], -np.inf), np.append(sites[:, 3], np.inf)

    def nearest(self, lon: Floats, lat: Floats, time: Floats) -> tuple[Floats, np.ndarray]:
        """Metres to the three nearest, NaN where there are fewer in range, and their rows."""
        position = earth_centred(lon, lat)
        distance_m, sites = np.empty((len(lon), N_NEAREST)), np.empty((len(lon), N_NEAREST), np.intp)
        batches = [(np.arange(len(lon)), N_NEAREST)]
        while batches:
            rows, n_asked = batches.pop()
            metres, found = self.tree.query(position[rows], n_asked, distance_upper_bound=MAX_DISTANCE_M)
            is_idle = (time[rows, None] < self.since[found]) | (time[rows, None] > self.until[found])
            if is_idle.any() or n_asked > N_NEAREST:
                in_service = np.argsort(is_idle, axis=1, kind="stable")[:, :N_NEAREST]
                metres, found = np.take_along_axis(metres, in_service, 1), np.take_along_axis(found, in_service, 1)
                if len(short := rows[is_idle.sum(axis=1) > n_asked - N_NEAREST]):
                    n_parts = min(len(short), 1 + len(short) * n_asked // 500_000)
                    batches += [(part, 4 * n_asked) for part in np.array_split(short, n_parts)]
            distance_m[rows], sites[rows] = metres, found
        return np.where(np.isinf(distance_m), np.nan, distance_m), sites

    def geometry(self, lon: Floats, lat: Floats, time: Floats) -> tuple[Floats, Floats]:
        """Metres and degrees clockwise from north, from each position to its three nearest towers."""
        distance_m, sites = self.nearest(lon, lat, time)
        x, y, z = (self.tree.data.take(sites, axis=0, mode="clip") - earth_centred(lon, lat)[:, None]).T
        lon_rad, lat_rad = np.radians(lon), np.radians(lat)
        east = y * np.cos(lon_rad) - x * np.sin(lon_rad)
        north = z * np.cos(lat_rad) - (x * np.cos(lon_rad) + y * np.sin(lon_rad)) * np.sin(lat_rad)
        return distance_m, np.degrees(np.arctan2(east, north)).T % 360 + 0 * distance_m


@lru_cache(maxsize=1)
def unpack_towers(packed: bytes | None) -> Towers | None:
    """Sites as PostgreSQL's float8send writes them."""
    return Towers(np.frombuffer(packed, ">f8").reshape(-1, 4).astype(float)) if packed else None
