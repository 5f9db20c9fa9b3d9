"""How far a device's places are spread, and how fast it runs out of new ones."""

import struct
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arguments import (
    complete_rows,
    require_between,
    require_coordinates,
    require_positive,
    require_same_length,
)
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import LocalMap, apart_m, geodetic, onto_surface

_COMPASS = np.radians(np.arange(0, 360, 5))
_CIRCLE = np.column_stack([np.cos(_COMPASS), np.sin(_COMPASS)])
_CIRCLE_AREA = float(len(_COMPASS) * np.sin(_COMPASS[1]) / 2)
_FEW_POINTS, _NEARLY_FLAT_M = 10, 1e6
_POLYGON = 3  # As a type of WKB.
RATES_PER_DAY = np.geomspace(0.01, 3, 600)
FEWEST_DAYS, FEWEST_DESTINATIONS, FEWEST_SUBJECTS = 7, 5, 2
LAST_DAY = 3660


def _outermost(positions: Floats) -> NDArray[np.int64]:
    """Rows that include the corners of the hull. Each is made a triangle, as Qhull refuses points in a line."""
    if len(positions) <= _FEW_POINTS:
        return np.arange(len(positions))
    return np.unique(_hull_around(positions, _CIRCLE[:: len(_CIRCLE) // 3]).vertices // 3)


def _hull_around(positions: Floats, offsets: Floats) -> Any:
    from scipy.spatial import ConvexHull

    return ConvexHull((positions[:, None] + offsets).reshape(-1, 2))


def _diameter_m(points: Floats, centre: Floats, from_centre_m: Floats) -> float:
    if len(points) > _FEW_POINTS and from_centre_m.max() < _NEARLY_FLAT_M:
        rows = _outermost(LocalMap(centre).project(points))
        points, from_centre_m = points[rows], from_centre_m[rows]
    longest_m = 0.0
    for point in np.argsort(-from_centre_m):
        # No pair among the points that are left can be further apart than twice this.
        if 2.001 * from_centre_m[point] <= longest_m:
            break
        longest_m = max(longest_m, float(apart_m(points, points[point]).max()))
    return longest_m


def _hull(points: Floats, margin_m: float) -> tuple[float, str]:
    """Its area, and its outline as hexadecimal WKB."""
    local, corners = LocalMap(points.mean(axis=0)), margin_m * _CIRCLE
    area_m2 = margin_m**2 * _CIRCLE_AREA
    if len(points) > 1:
        positions = local.project(points)
        hull = _hull_around(positions[_outermost(positions)], corners)
        corners, area_m2 = hull.points[hull.vertices], hull.volume
    ring = np.column_stack(geodetic(local.unproject(np.concatenate([corners, corners[:1]])))).round(7)
    return area_m2, (struct.pack("<BIII", 1, _POLYGON, 1, len(ring)) + ring.astype("<f8").tobytes()).hex()


def spread(
    lons: list[float] | None, lats: list[float] | None, weights: list[float] | None, share: float, margin_m: float
) -> list[tuple[float, float, float, str]]:
    require_between(0, 1, share=share)
    require_positive(margin_m=margin_m)
    rows = complete_rows(lons=lons, lats=lats, weights=[1.0] * len(lons or []) if weights is None else weights)
    if (rows[2] < 0).any():
        raise ValueError(f"weights must be 0 or more, not {rows[2].min()}")
    lon, lat, weight = rows[:, rows[2] > 0]
    if not len(lon):
        return []
    require_coordinates(lon, lat)
    points = earth_centred(lon, lat)
    if len(points) == 1:
        return [(0.0, 0.0, *_hull(points, margin_m))]
    centre = onto_surface(np.average(points, axis=0, weights=weight))
    from_centre_m = apart_m(points, centre)
    gyration_m = float(np.sqrt(np.average(from_centre_m**2, weights=weight)))
    order = np.argsort(-weight, kind="stable")
    n_main = np.searchsorted(np.cumsum(weight[order]), share * weight.sum() * (1 - 1e-12)) + 1
    return [(gyration_m, _diameter_m(points, centre, from_centre_m), *_hull(points[order[:n_main]], margin_m))]


def _fit_curves(totals: Floats, n_observed: Floats) -> tuple[Floats, Floats, Floats]:
    """Least squares of steady + excess * exp(-rate * day) for each row of daily totals, with neither term below 0."""
    curves = np.exp(-np.outer(np.arange(totals.shape[1]), RATES_PER_DAY))
    n, sum_y = n_observed.sum(axis=1, keepdims=True), totals.sum(axis=1, keepdims=True)
    sum_x, sum_xx, sum_xy = n_observed @ curves, n_observed @ curves**2 + 1e-12, totals @ curves
    excess = np.maximum((n * sum_xy - sum_x * sum_y) / np.maximum(n * sum_xx - sum_x**2, 1e-12), 0)
    steady = (sum_y - excess * sum_x) / n
    excess, steady = np.where(steady < 0, sum_xy / sum_xx, excess), np.maximum(steady, 0)
    rows, best = np.arange(len(totals)), (steady * sum_y + excess * sum_xy).argmax(axis=1)
    return RATES_PER_DAY[best], excess[rows, best], steady[rows, best]


def _tabulate(subject: Any, days: list[int], counts: list[float]) -> tuple[Floats, Floats]:
    """Totals and numbers of observations by subject and day."""
    day, count = np.array([days, counts], float)
    if not ((day >= 1) & (day <= LAST_DAY) & (count >= 0) & np.isfinite(count)).all():
        raise ValueError(f"days must be from 1 to {LAST_DAY} and counts 0 or more, without NULLs")
    totals, n_observed = np.zeros((2, subject.max() + 1, int(day.max())))
    np.add.at(totals, (subject, day.astype(int) - 1), count)
    np.add.at(n_observed, (subject, day.astype(int) - 1), 1)
    return totals, n_observed


def _decay(totals: Floats, n_observed: Floats) -> tuple[float, float, float] | None:
    """Of all rows together. None for too few data, and for counts that do not fall at a rate within range."""
    if n_observed.any(axis=0).sum() < FEWEST_DAYS or totals.sum() < FEWEST_DESTINATIONS:
        return None
    pooled = (table.sum(axis=0, keepdims=True) for table in (totals, n_observed))
    rate, excess, steady = (float(column[0]) for column in _fit_curves(*pooled))
    return (rate, excess + steady, steady) if excess > 1e-6 and RATES_PER_DAY[0] < rate < RATES_PER_DAY[-1] else None


def fit_decay(days: list[int], counts: list[float]) -> list[tuple[float, float, float]]:
    require_same_length(days=days, counts=counts)
    decay = _decay(*_tabulate(np.zeros(len(days), int), days, counts)) if days else None
    return [decay] if decay else []


def _p_value(totals: Floats, n_observed: Floats, is_first: Any, n_permutations: int, seed: int) -> float:
    """How often subjects dealt to the two groups at random differ as much in the logarithm of the rate."""
    deals = np.random.default_rng(seed).permuted(np.tile(is_first, (n_permutations + 1, 1)), axis=1)
    deals[0] = is_first
    first, second = (_fit_curves(side @ totals, side @ n_observed)[0] for side in (deals, ~deals))
    differences = np.abs(np.log(first / second))
    return float((differences >= differences[0] - 1e-9).mean())


def compare_decay(
    groups: list[str], subjects: list[str], days: list[int], counts: list[float], n_permutations: int, seed: int
) -> list[tuple[Any, ...]]:
    """For each pair of groups: their names, sizes and rates, the p-value, and the same after Holm's correction."""
    require_same_length(groups=groups, subjects=subjects, days=days, counts=counts)
    require_between(1, 20_000, n_permutations=n_permutations)
    if None in groups or None in subjects or len(set(zip(groups, subjects, strict=True))) != len(set(subjects)):
        raise ValueError("groups and subjects must have no NULLs, and each subject must be in one group")
    if not days:
        return []
    _, firsts, subject = np.unique(subjects, return_index=True, return_inverse=True)
    group, (totals, n_observed) = np.array(groups)[firsts], _tabulate(subject, days, counts)
    sizes = {name: int((group == name).sum()) for name in np.unique(group).tolist()}
    rates = {name: (_decay(totals[group == name], n_observed[group == name]) or [None])[0] for name in sizes}
    pairs = list(combinations([name for name in sizes if sizes[name] >= FEWEST_SUBJECTS], 2))
    p_values = {}
    for pair in pairs:
        if all(rates[name] for name in pair):
            rows = np.isin(group, pair)
            p_values[pair] = _p_value(totals[rows], n_observed[rows], group[rows] == pair[0], n_permutations, seed)
    ranked = sorted(p_values, key=p_values.__getitem__)
    stepped = np.maximum.accumulate([p_values[pair] * (len(ranked) - rank) for rank, pair in enumerate(ranked)])
    holm = dict(zip(ranked, np.minimum(stepped, 1).tolist(), strict=True))
    return [(*pair, *map(sizes.get, pair), *map(rates.get, pair), p_values.get(pair), holm.get(pair)) for pair in pairs]
