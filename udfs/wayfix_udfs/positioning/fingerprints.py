"""Positions by comparing scans with a radio map."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arguments import require_between, require_one_of, require_same_length
from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.likeness import Comparison
from wayfix_udfs.positioning.radio_map import RadioMap, read_radio_map, read_scan
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic

# Each method, and the ways of weighing entries that it averages.
METHODS = {
    **{name: (name,) for name in ("knn", "weighted_knn", "gaussian", "histogram")},
    "blend": ("weighted_knn", "gaussian"),
    "sequence": ("weighted_knn",),
}
N_CANDIDATES = 60
PLAIN_K, WEIGHTED_K = 3, 16
WEIGHT_POWER = 15  # of the inverse distance, among the k nearest
SPREAD_POWER = 4  # the same among all candidates, for the radius and for sequences
WANDER_M, SPEED_MPS = 10.0, 10.0
MAX_SEQUENCE_GAP_S = 600
MAX_SPREAD_M = 20_000.0


class Prediction(NamedTuple):
    scan_number: int
    lon: float | None = None
    lat: float | None = None
    radius_m: float | None = None
    reason: str | None = None
    building: str | None = None
    floor: int | None = None


class _Candidates(NamedTuple):
    """Entries, with their weights for the position and for its radius."""

    entries: NDArray[np.intp]
    weights: Floats
    spread_weights: Floats


def predict_fingerprints(
    stored: str | None,
    scans: Sequence[str | None] | None,
    method: str,
    k: int | None,
    times: Sequence[float | None] | None,
    held_out_s: float | None,
) -> list[Prediction]:
    require_one_of(METHODS, method=method)
    if k is None:
        k = PLAIN_K if method == "knn" else WEIGHTED_K
    require_between(1, 1000, k=k)
    require_same_length(scans=scans, times=times)
    if not scans:
        return []
    seconds = np.array(times or [None] * len(scans), float)
    if (method == "sequence" or held_out_s is not None) and not np.isfinite(seconds).all():
        raise ValueError("times must give the time of every scan, for the method sequence and for held_out")
    if stored is None:
        return [Prediction(i + 1, reason="no_radio_map") for i in range(len(scans))]
    radio_map, order = read_radio_map(stored), np.argsort(seconds, kind="stable")
    is_cut = np.diff(seconds[order]) > MAX_SEQUENCE_GAP_S if method == "sequence" else np.ones(len(scans) - 1)
    predictions = []
    for run in np.split(order, np.flatnonzero(is_cut) + 1):
        matches = {i: _candidates(radio_map, scans[i], method, k, seconds[i], held_out_s) for i in run.tolist()}
        predictions += [Prediction(i + 1, reason=match) for i, match in matches.items() if isinstance(match, str)]
        found = {i: match for i, match in matches.items() if not isinstance(match, str)}
        if len(found) > 1:
            found = dict(zip(found, _in_sequence(radio_map, list(found.values()), seconds[list(found)]), strict=True))
        predictions += [_prediction(i + 1, radio_map, match) for i, match in found.items()]
    return sorted(predictions)


def _candidates(
    radio_map: RadioMap, text: str | None, method: str, k: int, time_s: float, held_out_s: float | None
) -> _Candidates | str:
    # A transmitter that no survey heard is newer than the map, and says nothing about place.
    scan = {name: dbm for name, dbm in read_scan(text).items() if name in radio_map.links_of}
    if not scan:
        return "no_known_transmitter"
    comparison = Comparison(radio_map, scan)
    entries, allowed = comparison.entries, np.arange(len(comparison.entries))
    if held_out_s is not None:
        apart_s = np.maximum(radio_map.first_s[entries] - time_s, time_s - radio_map.last_s[entries])
        allowed = allowed[~(apart_s <= held_out_s)]
    if not len(allowed):
        return "surveyed_only_then"
    weights, spread_weights = np.zeros((2, len(METHODS[method]), len(entries)))
    for row, way in enumerate(METHODS[method]):
        is_probabilistic = way in ("gaussian", "histogram")
        costs = comparison.surprises(way == "histogram") if is_probabilistic else comparison.distances()
        best = allowed[np.argsort(costs[allowed], kind="stable")[: max(k, N_CANDIDATES)]]
        if is_probabilistic:
            weights[row, best] = np.exp(costs[best[0]] - costs[best])
            spread_weights[row, best] = np.sqrt(weights[row, best])
        else:
            closeness = (costs[best[0]] + 0.01) / (costs[best] + 0.01)
            weights[row, best[:k]] = 1 if way == "knn" else closeness[:k] ** WEIGHT_POWER
            spread_weights[row, best] = closeness**SPREAD_POWER
    kept = np.flatnonzero(spread_weights.any(axis=0))
    return _Candidates(
        entries[kept], _shares(weights[:, kept]).mean(axis=0), _shares(spread_weights[:, kept]).mean(axis=0)
    )


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def _in_sequence(radio_map: RadioMap, steps: list[_Candidates], seconds: Floats) -> list[_Candidates]:
    """The forward-backward algorithm over each scan's candidates, with heavy-tailed moves between them."""

    def moves(i: int) -> Floats:
        before, after = radio_map.points[steps[i].entries], radio_map.points[steps[i + 1].entries]
        before, after = before - before[0], after - before[0]
        squared = (before**2).sum(axis=1)[:, None] + (after**2).sum(axis=1) - 2 * before @ after.T
        return 1 / (1 + squared / (WANDER_M**2 + (SPEED_MPS * (seconds[i + 1] - seconds[i])) ** 2)) ** 2

    beliefs = [step.spread_weights for step in steps]
    for i in range(len(steps) - 1):
        beliefs[i + 1] = _shares(beliefs[i] @ moves(i) * steps[i + 1].spread_weights)
    backwards = np.ones(len(beliefs[-1]))
    for i in reversed(range(len(steps) - 1)):
        backwards = _shares(moves(i) @ (backwards * steps[i + 1].spread_weights))
        beliefs[i] = _shares(beliefs[i] * backwards)
    # Consecutive scans err together, so the sequence moves the position but is no ground for a smaller radius.
    return [step._replace(weights=belief) for step, belief in zip(steps, beliefs, strict=True)]


def _prediction(number: int, radio_map: RadioMap, found: _Candidates) -> Prediction:
    points, shares = radio_map.points[found.entries], found.weights
    # A transmitter that travels, such as a train's, was surveyed in places that must not be averaged.
    is_local = np.linalg.norm(points - points[shares.argmax()], axis=1) <= MAX_SPREAD_M
    if shares @ is_local <= 2 / 3:
        return Prediction(number, reason="transmitters_too_far_apart")
    centre = _shares(shares * is_local) @ points
    spread = _shares(found.spread_weights * is_local) @ ((points - centre) ** 2).sum(axis=1)
    radius_m = RADIUS_68_IN_SIGMAS * np.sqrt((spread + radio_map.spot_m**2) / 2)
    lon, lat = geodetic(centre)
    storey = _voted_storey([radio_map.storeys[entry] for entry in found.entries.tolist()], shares * is_local)
    return Prediction(number, float(lon), float(lat), float(radius_m), None, *storey)


def _voted_storey(storeys: list[tuple[str | None, int | None]], weights: Floats) -> tuple[str | None, int | None]:
    """The building with most weight, and within it the floor."""
    buildings, floors = Counter[str | None](), Counter[tuple[str | None, int | None]]()
    for storey, weight in zip(storeys, weights.tolist(), strict=True):
        buildings[storey[0]] += weight
        floors[storey] += weight
    building = buildings.most_common(1)[0][0]
    return next(storey for storey, _ in floors.most_common() if storey[0] == building)
