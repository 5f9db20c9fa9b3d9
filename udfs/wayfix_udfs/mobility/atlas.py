"""Where labelled journeys ran, halted and ended, by mode: railway lines, bus stops and stations, without a map."""

import base64
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints, distinct
from wayfix_udfs.mobility.motion import Motion
from wayfix_udfs.packed import Floats

N_MODES = 5
CUBE_SIZES_M = {"route": 50.0, "halts": 60.0, "ends": 100.0}
_BITS = 19  # Enough for the Earth's diameter in the smallest cubes.

# The distinct pairs of stretch and cube in each layer.
Footprints = list[tuple[Ints, Ints]]


def footprints(motion: Motion, starts: Ints) -> Footprints:
    stretch = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(motion.origin)))
    halts, lasts = np.flatnonzero(motion.halt_s), np.append(starts[1:], len(stretch)) - 1
    fixes = {
        "route": (stretch, motion.origin),
        "halts": (stretch[halts], motion.origin[halts]),
        "ends": (np.tile(np.arange(len(starts)), 2), np.append(motion.origin[starts], motion.origin[lasts] + 1)),
    }
    layers = []
    for layer, size_m in CUBE_SIZES_M.items():
        owners, rows = fixes[layer]
        x, y, z = (np.floor(motion.points[rows] / size_m).astype(np.int64) + (1 << _BITS - 1)).T
        cubes = (x << 2 * _BITS) | (y << _BITS) | z
        is_new = np.append(True, (cubes[1:] != cubes[:-1]) | (owners[1:] != owners[:-1]))[: len(cubes)]
        layers.append((owners[is_new], cubes[is_new]))
    return layers


@dataclass
class Atlas:
    """For each layer, the cubes in order and how many groups (people, or days) used each mode there."""

    cubes: list[Ints]
    counts: list[NDArray[np.uint16]]

    @classmethod
    def of(cls, layers: Footprints, modes: Ints, groups: Ints, is_used: NDArray[np.bool_]) -> "Atlas":
        atlas = cls([], [])
        for owners, cubes in layers:
            owners, cubes = owners[is_used[owners]], cubes[is_used[owners]]
            names, cube = np.unique(cubes, return_inverse=True)
            n_groups = groups.max() + 1
            uses = distinct((cube * N_MODES + modes[owners]) * n_groups + groups[owners]) // n_groups
            atlas.cubes.append(names)
            atlas.counts.append(np.bincount(uses, minlength=len(names) * N_MODES).reshape(-1, N_MODES).astype("<u2"))
        return atlas

    def shares(self, layers: Footprints, n_stretches: int) -> Floats:
        """For each stretch, layer and mode, that mode's mean share of the uses of its cubes."""
        columns = []
        for (owners, cubes), names, counts in zip(layers, self.cubes, self.counts, strict=True):
            sizes = np.maximum(np.bincount(owners, minlength=n_stretches), 1)
            rows = np.minimum(np.searchsorted(names, cubes), len(names) - 1)
            is_known = names[rows] == cubes if len(names) else np.zeros(len(cubes), bool)
            uses = counts[rows[is_known]]
            shares = uses / (uses.sum(axis=1, keepdims=True) + 0.5)
            columns += [np.bincount(owners[is_known], share, n_stretches) / sizes for share in shares.T]
        return np.column_stack(columns)

    def to_json(self) -> list[dict[str, str]]:
        def text(values: NDArray[np.integer]) -> str:
            return base64.b64encode(zlib.compress(values.tobytes(), 1)).decode()

        return [
            {"cube_steps": text(np.diff(cubes, prepend=0).astype("<i8")), "counts": text(counts)}
            for cubes, counts in zip(self.cubes, self.counts, strict=True)
        ]

    @classmethod
    def from_json(cls, layers: list[dict[str, str]]) -> "Atlas":
        def values(text: str, dtype: str) -> np.ndarray:
            return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)

        return cls(
            [np.cumsum(values(layer["cube_steps"], "<i8")) for layer in layers],
            [values(layer["counts"], "<u2").reshape(-1, N_MODES) for layer in layers],
        )
