"""A survey of signal strengths, as JSON and as an index by transmitter.

An entry is all scans of one spot, floor and hour. It counts how often it heard each transmitter at each strength, in
whole dB.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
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


@lru_cache(maxsize=1)
def read_radio_map(text: str) -> "RadioMap":
    try:
        return RadioMap(json.loads(text))
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise ValueError("radio_map must come from wayfix.fit_radio_map") from error


class RadioMap:
    """A link is what one entry heard of one transmitter, and a bar is one strength in a link's histogram."""

    def __init__(self, stored: dict[str, Any]):
        if stored["format"] != FORMAT:
            raise ValueError(stored["format"])
        self.spot_m = float(stored["spot_m"])
        lon, lat, n_scans, self.first_s, self.last_s = np.array([entry[:5] for entry in stored["entries"]], float).T
        self.points = earth_centred(lon, lat)
        self.storeys = [(building, floor) for *_, building, floor in stored["entries"]]

        names, flats = zip(*stored["links"].items(), strict=True)
        bar_entry, bar_dbm, counts = np.concatenate(flats).reshape(-1, 3).T
        bar_starts = np.cumsum([0, *(len(flat) // 3 for flat in flats)])
        transmitter = np.repeat(np.arange(len(names)), np.diff(bar_starts))
        keys, self.bar_link = np.unique(transmitter * len(lon) + bar_entry, return_inverse=True)
        link_starts = np.searchsorted(keys, np.arange(len(names) + 1) * len(lon))
        self.links_of = dict(zip(names, np.split(np.arange(len(keys)), link_starts[1:-1]), strict=True))
        self.bars_of = dict(zip(names, np.split(np.arange(len(counts)), bar_starts[1:-1]), strict=True))

        n_heard = np.bincount(self.bar_link, counts)
        self.bar_dbm, self.bar_share = bar_dbm.astype(float), counts / n_heard[self.bar_link]
        self.entry = keys % len(lon)
        self.mean_dbm = self._mean(self.bar_dbm)
        self.variance = self._mean(self.bar_dbm**2) - self.mean_dbm**2
        self.loudness = self._mean(loudness(self.bar_dbm)) * np.sqrt(n_heard / n_scans[self.entry])
        # A faint transmitter is easily missed, however often the survey heard it.
        self.heard_probability = (
            n_heard / (n_scans[self.entry] + 1) * np.clip((self.mean_dbm - FLOOR_DBM) / 50, 0.1, 0.95)
        )
        self.total_loudness = np.bincount(self.entry, self.loudness)
        self.log_silence = np.bincount(self.entry, np.log1p(-self.heard_probability))  # of hearing nothing there

    def _mean(self, bar_values: Floats) -> Floats:
        return np.asarray(np.bincount(self.bar_link, bar_values * self.bar_share), float)
