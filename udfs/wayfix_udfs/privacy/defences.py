"""The defences. Each takes tracks as `Protected` and gives them back so, which lets a policy chain them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wayfix_udfs.arguments import require_between
from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.mobility.runs import run_starts
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats
from wayfix_udfs.privacy import chance
from wayfix_udfs.privacy.cells import cells_of, centres_of, groups_of, subjects_in_group
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic

MAX_STRENGTH_M = 100_000
MAX_INTERVAL_S = 366 * 86_400
# The radius that holds 68% of the shifts, as a multiple of each defence's strength.
_LAPLACE_RADIUS_68, _GRID_RADIUS_68 = 1.175, 0.465


@dataclass(frozen=True)
class Protected:
    track: Floats
    sources: Ints  # Where each fix stands in the original track.
    pieces: Ints  # Rises wherever the pseudonym changes.

    @classmethod
    def of(cls, track: Floats) -> Self:
        return cls(track, np.arange(len(track)), np.zeros(len(track), np.int64))

    def only(self, kept: NDArray | slice) -> "Protected":
        return Protected(self.track[kept], self.sources[kept], self.pieces[kept])

    def moved_to(self, lon_lat: Floats, radius_68_m: float | Floats) -> "Protected":
        """The claimed radius grows by what the move adds."""
        radii_m = np.hypot(np.nan_to_num(self.track[:, RADIUS]), radius_68_m)
        return replace(self, track=np.column_stack([lon_lat, radii_m, self.track[:, TIME]]))

    def split(self) -> list["Protected"]:
        starts = run_starts(self.pieces)
        return [self.only(slice(*ends)) for ends in zip(starts, [*starts[1:], len(self.pieces)], strict=False)]


def points_of(track: Floats) -> Floats:
    return earth_centred(track[:, LON], track[:, LAT])


def _shifted(track: Floats, offsets_m: Floats) -> Floats:
    east_m, north_m = offsets_m
    lon_rad, lat_rad = np.radians(track[:, LON]), np.radians(track[:, LAT])
    sin_lon, cos_lon, outward_m = np.sin(lon_rad), np.cos(lon_rad), -north_m * np.sin(lat_rad)
    moves_m = [
        outward_m * cos_lon - east_m * sin_lon,
        outward_m * sin_lon + east_m * cos_lon,
        north_m * np.cos(lat_rad),
    ]
    return np.column_stack(geodetic(points_of(track) + np.column_stack(moves_m)))


def with_gaussian_noise(fixes: Protected, seeds: chance.Seeds, sigma_m: float) -> Protected:
    """The seeds are those of the original track."""
    require_between(1, MAX_STRENGTH_M, sigma_m=sigma_m)
    offsets_m = chance.gaussian_offsets_m(seeds[fixes.sources], sigma_m)
    return fixes.moved_to(_shifted(fixes.track, offsets_m), RADIUS_68_IN_SIGMAS * sigma_m)


def with_laplace_noise(fixes: Protected, seeds: chance.Seeds, mean_m: float) -> Protected:
    require_between(1, MAX_STRENGTH_M, mean_m=mean_m)
    offsets_m = chance.laplace_offsets_m(seeds[fixes.sources], mean_m)
    return fixes.moved_to(_shifted(fixes.track, offsets_m), _LAPLACE_RADIUS_68 * mean_m)


def on_grid(fixes: Protected, spacing_m: float) -> Protected:
    require_between(1, MAX_STRENGTH_M, spacing_m=spacing_m)
    return fixes.moved_to(centres_of(cells_of(fixes.track, spacing_m), spacing_m), _GRID_RADIUS_68 * spacing_m)


def _with_times_floored(fixes: Protected, interval_s: float) -> Protected:
    require_between(1, MAX_INTERVAL_S, interval_s=interval_s)
    track = fixes.track.copy()
    track[:, TIME] = np.floor(track[:, TIME] / interval_s) * interval_s
    return replace(fixes, track=track)


def with_coarser_time(fixes: Protected, interval_s: float) -> Protected:
    """Only the first fix of an interval stays, since the order and number of the rest would give their times back."""
    floored = _with_times_floored(fixes, interval_s)
    return floored.only(run_starts(floored.track[:, TIME]))


def cloak_centres(secret: bytes, homes: Floats, spread_m: float) -> Floats:
    """A point within spread_m of each home. Both are longitudes and latitudes, shape (n, 2)."""
    require_between(0, MAX_STRENGTH_M, spread_m=spread_m)
    seeds = chance.seeds_of(secret, np.pad(homes, [(0, 0), (0, 2)]))
    return _shifted(homes, chance.disc_offsets_m(seeds, spread_m))


def _is_inside(track: Floats, centres: Floats, radius_m: float) -> NDArray[np.bool_]:
    require_between(1, MAX_STRENGTH_M, radius_m=radius_m)
    return KDTree(points_of(centres)).query(points_of(track), distance_upper_bound=radius_m)[0] < np.inf


def cloaked(fixes: Protected, centres: Floats, radius_m: float) -> Protected:
    return fixes.only(~_is_inside(fixes.track, centres, radius_m))


def mixed(fixes: Protected, centres: Floats, radius_m: float) -> Protected:
    """Nothing is kept inside a zone, and what comes out of one is a new piece."""
    is_inside = _is_inside(fixes.track, centres, radius_m)
    entries = np.cumsum(is_inside & ~np.append(False, is_inside[:-1]))
    return replace(fixes, pieces=entries).only(~is_inside)


def with_changing_pseudonym(fixes: Protected, lifetime_s: float) -> Protected:
    return replace(fixes, pieces=groups_of(fixes.pieces, fixes.track[:, TIME] // lifetime_s)[0])


@dataclass(frozen=True)
class Visits:
    """All tracks together, each cut down to one fix for each run in one cell and window."""

    track: Floats
    owners: Ints  # The number of the track.
    rows: Ints  # The place in that track.
    cells: Ints
    windows: Floats

    @classmethod
    def of(cls, tracks: Iterable[Floats], cell_m: float, window_s: float) -> Self:
        parts = []
        for number, track in enumerate(chain(tracks, [np.empty((0, 4))])):
            cells, windows = cells_of(track, cell_m), np.floor(track[:, TIME] / window_s)
            rows = run_starts(cells, windows)
            parts.append((track[rows], np.full(len(rows), number), rows, cells[rows], windows[rows]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def meeting_points(tracks: Sequence[Floats], subjects: Ints, n_points: int, radius_m: float) -> Floats:
    """The centres of the cells in which subjects most often pass within the same quarter of an hour."""
    visits = Visits.of(tracks, 2 * radius_m, 900)
    groups, firsts = groups_of(visits.cells, visits.windows)
    n_met = subjects_in_group(groups, subjects[visits.owners])[firsts] - 1
    cells, cell = np.unique(visits.cells[firsts], return_inverse=True)
    meetings = np.bincount(cell, n_met)
    busiest = np.argsort(-meetings, kind="stable")[:n_points]
    return centres_of(cells[busiest[meetings[busiest] > 0]], 2 * radius_m)


def k_anonymous(
    crowd: Sequence[Protected], subjects: Ints, k: int, window_s: float, min_cell_m: float, max_cell_m: float
) -> list[Protected]:
    """Each position and time that comes out is shared by k subjects in what comes out. Other fixes are dropped."""
    require_between(2, 1_000_000, k=k)
    require_between(1, MAX_INTERVAL_S, window_s=window_s)
    require_between(1, MAX_STRENGTH_M, min_cell_m=min_cell_m)
    require_between(min_cell_m, MAX_STRENGTH_M, max_cell_m=max_cell_m)
    visits = Visits.of([fixes.track for fixes in crowd], min_cell_m, window_s)
    lon_lat, sizes_m = np.empty((len(visits.rows), 2)), np.zeros(len(visits.rows))
    left, size_m = np.arange(len(visits.rows)), min_cell_m
    while size_m <= max_cell_m:
        cells = cells_of(visits.track[left], size_m)
        groups = groups_of(cells, visits.windows[left])[0]
        is_hidden = subjects_in_group(groups, subjects[visits.owners[left]]) >= k
        firsts = groups_of(groups, visits.owners[left])[1]
        shown = firsts[is_hidden[firsts]]
        lon_lat[left[shown]], sizes_m[left[shown]] = centres_of(cells[shown], size_m), size_m
        left, size_m = left[~is_hidden], 2 * size_m

    kept = np.flatnonzero(sizes_m)
    result = []
    for fixes, own in zip(
        crowd, np.split(kept, np.searchsorted(visits.owners[kept], range(1, len(crowd)))), strict=False
    ):
        floored = _with_times_floored(fixes.only(visits.rows[own]), window_s)
        floored.track[:, RADIUS] = 0  # A device's own radius would set it apart from the others in its cell.
        result.append(floored.moved_to(lon_lat[own], _GRID_RADIUS_68 * sizes_m[own]))
    return result
