"""Simulated drives on a road network, with their true routes. SciPy routes them, apart from the router under test."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import Geod
from scipy.sparse import csgraph, csr_array

from wayfix_udfs.packed import Floats

_WGS84 = Geod(ellps="WGS84")
_HALTS_PER_LINK = 0.04
_HALT_S = (5, 30)
_PACES = (0.65, 1.0)
_TRIES = 200


@dataclass(frozen=True)
class Drive:
    route: Floats  # longitude and latitude of the true line
    seconds: Floats  # from the start, one fix a second
    lon: Floats
    lat: Floats

    def thinned(self, period_s: int) -> "Drive":
        """A fix every so many seconds, and the last."""
        kept = np.unique(np.append(np.arange(0, len(self.seconds), period_s), len(self.seconds) - 1))
        return Drive(self.route, self.seconds[kept], self.lon[kept], self.lat[kept])

    def fixes(self, device: str, start: pd.Timestamp) -> pd.DataFrame:
        """The rows of a CSV file of fixes."""
        times = start + pd.to_timedelta(self.seconds, unit="s")
        return pd.DataFrame({"device": device, "time": times, "lat": self.lat.round(7), "lon": self.lon.round(7)})


class Streets:
    """Directed links to drive on, such as the rows of analytics.road_links."""

    def __init__(
        self, sources: Sequence[int], targets: Sequence[int], speeds_kmh: Sequence[float], lines: Sequence[Floats]
    ) -> None:
        vertices, ends = np.unique([sources, targets], return_inverse=True)
        self._source, self._target = ends.reshape(2, -1)
        self._n_vertices, self._lines = len(vertices), lines
        self._length_m = np.array([_WGS84.line_length(*line.T) for line in lines])
        self._time_s = self._length_m / np.array(speeds_kmh) * 3.6 + 1e-6
        # Of parallel links the fastest is driven.
        slowest_first = np.argsort(-self._time_s).tolist()
        self._link_between = {(self._source[link], self._target[link]): link for link in slowest_first}
        self._usable = np.array(sorted(self._link_between.values()))
        _, component = csgraph.connected_components(self._graph(self._time_s), connection="strong")
        self._connected = np.flatnonzero(component == np.bincount(component).argmax())

    @classmethod
    def from_roads(cls, roads: pd.DataFrame) -> "Streets":
        """From the rows of a roads CSV file whose roads meet at their ends only."""
        ahead = [shapely.get_coordinates(line) for line in shapely.from_wkt(roads["wkt"])]
        lines = ahead + [line[::-1] for line, is_oneway in zip(ahead, roads["oneway"], strict=True) if not is_oneway]
        _, ends = np.unique([line[end] for end in (0, -1) for line in lines], axis=0, return_inverse=True)
        sources, targets = ends.reshape(2, -1).tolist()
        return cls(sources, targets, [*roads["speed_kmh"], *roads["speed_kmh"][~roads["oneway"]]], lines)

    def random_drives(
        self, n_drives: int, seed: int, noise_m: float = 8.0, whim: float = 0.25, min_length_m: float = 2000.0
    ) -> Iterator[Drive]:
        """Each takes the fastest way between two random junctions, once every link's time is scaled at random."""
        rng = np.random.default_rng(seed)
        for _ in range(n_drives):
            costs = self._time_s * rng.lognormal(0, whim, len(self._time_s))
            for _ in range(_TRIES):
                origin, destination = rng.choice(self._connected, 2, replace=False)
                links = self._route(origin, destination, costs)
                if self._length_m[links].sum() >= min_length_m:
                    break
            else:
                raise ValueError(f"the roads are too small for drives of {min_length_m:g} m")
            yield self._drive(links, noise_m, rng)

    def habitual_drives(self, n_drives: int, seed: int, noise_m: float = 8.0, n_places: int = 5) -> Iterator[Drive]:
        """One driver's round of a few places, with lasting likes and dislikes of roads and a little daily whim."""
        rng = np.random.default_rng(seed)
        liking = rng.lognormal(0, 0.6, len(self._time_s))
        places = rng.choice(self._connected, n_places, replace=False)
        visits = np.cumsum(rng.integers(1, n_places, n_drives + 1)) % n_places
        for origin, destination in pairwise(places[visits]):
            costs = self._time_s * liking * rng.lognormal(0, 0.05, len(liking))
            yield self._drive(self._route(origin, destination, costs), noise_m, rng)

    def _graph(self, costs: Floats) -> csr_array:
        ends = self._source[self._usable], self._target[self._usable]
        return csr_array((costs[self._usable], ends), shape=(self._n_vertices, self._n_vertices))

    def _route(self, origin: int, destination: int, costs: Floats) -> list[int]:
        _, previous = csgraph.dijkstra(self._graph(costs), indices=origin, return_predecessors=True)
        links = []
        while destination != origin:
            links.append(self._link_between[previous[destination], destination])
            destination = previous[destination]
        return links[::-1]

    def _drive(self, links: list[int], noise_m: float, rng: np.random.Generator) -> Drive:
        route = np.concatenate([self._lines[links[0]][:1], *(self._lines[link][1:] for link in links)])
        along_m = np.append(0, np.cumsum(_WGS84.line_lengths(*route.T)))
        moving_s = self._time_s[links] / rng.uniform(*_PACES) * rng.lognormal(0, 0.15, len(links))
        halted_s = rng.uniform(*_HALT_S, len(links)) * (rng.random(len(links)) < _HALTS_PER_LINK)
        knots_s = np.append(0, np.cumsum(np.column_stack([moving_s, halted_s])))[:-1]
        knots_m = np.append(0, np.repeat(np.cumsum(self._length_m[links]), 2))[:-1]
        seconds = np.arange(np.ceil(knots_s[-1]) + 1)
        at_m = np.interp(seconds, knots_s, knots_m)
        lon, lat = np.interp(at_m, along_m, np.unwrap(route[:, 0], period=360)), np.interp(at_m, along_m, route[:, 1])
        lon, lat, _ = _WGS84.fwd(lon, lat, rng.uniform(0, 360, len(lon)), rng.rayleigh(noise_m, len(lon)))
        return Drive(route, seconds, lon, lat)


def grid_town(lon: float, lat: float, n_blocks: int, seed: int, block_m: float = 200.0) -> pd.DataFrame:
    """The rows of a roads CSV file: an uneven grid north-east of the position, with avenues and one-way streets."""
    rng = np.random.default_rng(seed)
    east_m, north_m = (
        np.indices((n_blocks + 1,) * 2) + rng.uniform(-0.15, 0.15, (2, n_blocks + 1, n_blocks + 1))
    ) * block_m
    lons, lats, _ = _WGS84.fwd(
        np.full_like(east_m, lon),
        np.full_like(east_m, lat),
        np.degrees(np.arctan2(east_m, north_m)),
        np.hypot(east_m, north_m),
    )
    corners = np.stack([lons, lats], axis=-1).round(7)
    rows: list[tuple[int, bool, int, str]] = []
    for streets in (corners, corners.transpose(1, 0, 2)):
        for number, street in enumerate(streets):
            is_oneway = number % 2 == 1 and number < n_blocks
            for ends in pairwise(street[::-1] if number % 4 == 3 else street):
                rows.append((len(rows) + 1, is_oneway, 30 if number % 4 else 50, shapely.LineString(ends).wkt))
    return pd.DataFrame(rows, columns=["id", "oneway", "speed_kmh", "wkt"])


def write_demo(folder: Path) -> list[tuple[Path, dict[str, str]]]:
    """A town's roads and a courier's rounds in it, as files with their load options."""
    roads, town = folder / "town-roads.csv", grid_town(5.45, 52.5, 12, seed=1)
    town.to_csv(roads, index=False)
    rounds = folder / "courier.csv"
    pd.concat(
        drive.thinned(6).fixes("courier-van", pd.Timestamp("2024-03-04T07:00Z") + pd.Timedelta(hours=3 * number))
        for number, drive in enumerate(Streets.from_roads(town).habitual_drives(16, seed=1, n_places=3))
    ).to_csv(rounds, index=False)
    return [(roads, {}), (rounds, {"subject": "courier"})]
