"""A survey of signal strengths, as JSON and as an index by transmitter.

An entry is all scans of one spot, floor and hour. Each of its links counts how often it heard one transmitter at one
strength, in whole dB.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from wayfix_udfs.arguments import require_coordinates, require_positive, require_same_length
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import geodetic

FORMAT = "wayfix radio map 1"
SESSION_S = 3600
STRENGTHS_DBM = (-160, 0)
FLOOR_DBM = -110

Scan = dict[str, float]


def read_scan(text: str | None) -> Scan:
    """Strength by transmitter. Data sets mark "not heard" by 100 or -999, which no receiver reports."""
    scan = json.loads(text or "{}") or {}
    if not isinstance(scan, dict) or not all(value is None or type(value) in (int, float) for value in scan.values()):
        raise ValueError(f'a scan must give dBm by transmitter, like {{"a": -70}}, not {text!s:.80}')
    return {name: dbm for name, dbm in scan.items() if dbm is not None and STRENGTHS_DBM[0] <= dbm <= STRENGTHS_DBM[1]}


def loudness(dbm: Floats) -> Floats:
    """What the nearest-neighbour methods compare: strong signals say more about place than faint ones."""
    return np.maximum(dbm - FLOOR_DBM, 1) ** 2.0


def fit_radio_map(
    scans: Sequence[str | None] | None,
    lons: Sequence[float | None] | None,
    lats: Sequence[float | None] | None,
    buildings: Sequence[str | None] | None,
    floors: Sequence[int | None] | None,
    times: Sequence[float | None] | None,
    spot_m: float,
) -> str | None:
    require_positive(spot_m=spot_m)
    require_same_length(scans=scans, lons=lons, lats=lats, buildings=buildings, floors=floors, times=times)
    if not scans or not lons or not lats:
        return None
    lon, lat = np.array([lons, lats], float)
    is_placed = ~np.isnan(lon + lat)
    require_coordinates(lon[is_placed], lat[is_placed])
    points, heard = earth_centred(lon, lat), [read_scan(scan) for scan in scans]
    spots, absent = np.floor(points / spot_m).tolist(), [None] * len(scans)
    groups = defaultdict(list)
    for i, (building, floor, time) in enumerate(
        zip(buildings or absent, floors or absent, times or absent, strict=True)
    ):
        if is_placed[i] and heard[i]:
            groups[building, floor, None if time is None else time // SESSION_S, *spots[i]].append((i, time))

    entries = []
    links: dict[str, list[int]] = defaultdict(list)
    for number, ((building, floor, session, *_), members) in enumerate(groups.items()):
        indexes, seconds = zip(*members, strict=True)
        place = map(float, geodetic(points[list(indexes)].mean(axis=0)))
        period = (None, None) if session is None else (min(seconds), max(seconds))
        entries.append([*place, len(members), *period, building, floor])
        for (name, dbm), count in Counter(
            (name, round(dbm)) for i in indexes for name, dbm in heard[i].items()
        ).items():
            links[name] += (number, dbm, count)
    return json.dumps({"format": FORMAT, "spot_m": spot_m, "entries": entries, "links": links}) if entries else None


class RadioMap:
    def __init__(self, text: str):
        try:
            self._read(json.loads(text))
        except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
            raise ValueError("radio_map must come from wayfix.fit_radio_map") from error

    def _read(self, stored: dict[str, Any]) -> None:
        if stored["format"] != FORMAT:
            raise ValueError(stored["format"])
        self.spot_m = float(stored["spot_m"])
        lon, lat, self.n_scans, self.first_s, self.last_s = np.array(
            [entry[:5] for entry in stored["entries"]], float
        ).T
        self.points = earth_centred(lon, lat)
        self.storeys = [(building, floor) for *_, building, floor in stored["entries"]]
        self.links = {
            name: Links(np.array(flat).reshape(-1, 3), self.n_scans) for name, flat in stored["links"].items()
        }
        self.total_loudness = np.zeros(len(lon))
        for links in self.links.values():
            self.total_loudness[links.entries] += links.loudness


class Links:
    """What each entry heard of one transmitter."""

    def __init__(self, rows: Floats, n_scans: Floats):
        self.entries, self._owners = np.unique(rows[:, 0], return_inverse=True)
        self.dbm, self._counts = rows[:, 1].astype(float), rows[:, 2]
        self.n_heard = np.bincount(self._owners, self._counts)
        self.n_scans = n_scans[self.entries]
        self.loudness = self.mean(loudness(self.dbm)) * np.sqrt(self.n_heard / self.n_scans)
        self.mean_dbm = self.mean(self.dbm)
        self.variance = self.mean(self.dbm**2) - self.mean_dbm**2

    def mean(self, values: Floats) -> Floats:
        """For each entry, the mean of a value that is given per strength."""
        return np.bincount(self._owners, values * self._counts) / self.n_heard
