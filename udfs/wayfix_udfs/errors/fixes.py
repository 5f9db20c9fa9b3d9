"""The fixes of several devices, in order of device and time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import TIME, Floats, unpack_track

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Fixes:
    track: Floats
    devices: Indices
    # Positions in source_names, whose first entry is None.
    sources: Indices
    source_names: Sequence[str | None] = (None,)

    @classmethod
    def unpack(
        cls, devices: Sequence[int], parts: Sequence[bytes], sources: Sequence[str | None]
    ) -> tuple["Fixes", Indices]:
        """Joins track parts, each with its device and a JSON array of sources. Also gives where each part begins."""
        tracks = [unpack_track(part) for part in parts]
        sizes = [len(track) for track in tracks]
        starts = np.cumsum([0, *sizes])
        numbers: dict[str | None, int] = {None: 0}
        source_numbers = np.zeros(starts[-1], np.intp)
        for start, size, listed in zip(starts[:-1], sizes, sources, strict=True):
            if listed is not None:
                names = json.loads(listed)
                for name in dict.fromkeys(names):
                    numbers.setdefault(name, len(numbers))
                source_numbers[start : start + size] = np.fromiter(map(numbers.__getitem__, names), np.intp, size)
        return cls(np.concatenate(tracks), np.repeat(devices, sizes), source_numbers, list(numbers)), starts

    def take(self, rows: NDArray) -> "Fixes":
        return Fixes(self.track[rows], self.devices[rows], self.sources[rows], self.source_names)

    def within_reach(self, rows: Indices, reach_s: float) -> NDArray[np.bool_]:
        """The fixes that are at most that long before or after one of the given ones, which are in order."""
        following = np.searchsorted(rows, np.arange(len(self.track)))
        times = self.track[:, TIME]
        before, after = (times[rows.take(following + step, mode="clip")] for step in (-1, 0))
        return np.minimum(np.abs(times - before), np.abs(after - times)) <= reach_s

    def sources_among(self, known: Sequence[str]) -> Indices:
        """0 for no source, then the place among the known ones, and one further for any other."""
        places: dict[str | None, int] = {None: 0} | {name: place for place, name in enumerate(known, 1)}
        return np.array([places.get(name, len(known) + 1) for name in self.source_names])[self.sources]
