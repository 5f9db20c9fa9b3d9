"""Positions by comparing scans with a radio map."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arguments import require_between, require_one_of, require_same_length
from wayfix_udfs.packed import Floats
from wayfix_udfs.positioning.radio_map import FLOOR_DBM, Links, RadioMap, Scan, loudness, read_scan
from wayfix_udfs.surface import RADIUS_68_IN_SIGMAS, geodetic

METHODS = ("knn", "weighted_knn", "gaussian", "histogram", "sequence")
N_CANDIDATES = 60
DEFAULT_K = {"knn": 3, "weighted_knn": 16}
WEIGHT_POWER = 15  # of the inverse distance, among the k nearest
OWN_SHARE = 0.35  # Tversky's weight for what only the scan heard; the rest is for what only the entry heard
MEDIAN_BLUR_IN_SPOTS = 2.0  # entries this near the answer are averaged, and further ones only outvoted
SPREAD_POWER = 4  # the same among all candidates, for the radius and for sequences
SIGNAL_NOISE_DB = 6.0  # between phones and days, which one survey does not show
STRAY_PROBABILITY = 0.02  # of hearing a transmitter that the survey did not, or at quite another strength
STRAY_DENSITY = STRAY_PROBABILITY / 70
INDEPENDENT_SIGNALS = 4.0  # a scan's signals err together, so they count as no more than this many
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
    """Entries, best first, with their weights for the position and for its radius."""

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
    k = DEFAULT_K.get(method, N_CANDIDATES) if k is None else k
    require_between(1, 1000, k=k)
    require_same_length(scans=scans, times=times)
    if not scans:
        return []
    seconds = np.array(times or [None] * len(scans), float)
    if (method == "sequence" or held_out_s is not None) and np.isnan(seconds).any():
        raise ValueError("times must give the time of every scan, for the method sequence and for held_out")
    if stored is None:
        return [Prediction(i + 1, reason="no_radio_map") for i in range(len(scans))]
    matcher = _Matcher(RadioMap(stored), method, k, held_out_s)
    matches = {i: matcher.candidates(read_scan(scan), seconds[i]) for i, scan in enumerate(scans)}
    found = {i: match for i, match in matches.items() if not isinstance(match, str)}
    if method == "sequence":
        ordered = np.array(sorted(found, key=seconds.__getitem__), int)
        for run in np.split(ordered, np.flatnonzero(np.diff(seconds[ordered]) > MAX_SEQUENCE_GAP_S) + 1):
            found.update(zip(run, _in_sequence(matcher.map, [found[i] for i in run], seconds[run]), strict=True))
    return [
        Prediction(i + 1, reason=match) if isinstance(match, str) else _prediction(i + 1, matcher.map, found[i], method)
        for i, match in matches.items()
    ]


class _Matcher:
    def __init__(self, radio_map: RadioMap, method: str, k: int, held_out_s: float | None):
        self.map, self.method, self.k, self.held_out_s = radio_map, method, k, held_out_s
        self.log_silence = np.zeros(len(radio_map.points))  # of hearing nothing at each entry
        for links in radio_map.links.values():
            self.log_silence[links.entries] += np.log1p(-_heard_probability(links))

    def candidates(self, scan: Scan, time_s: float) -> _Candidates | str:
        known = [(self.map.links[name], dbm) for name, dbm in scan.items() if name in self.map.links]
        if not known:
            return "no_known_transmitter"
        entries, owners = np.unique(np.concatenate([links.entries for links, _ in known]), return_inverse=True)
        is_allowed = np.ones(len(entries), bool)
        if self.held_out_s is not None:
            distance_s = np.maximum(self.map.first_s[entries] - time_s, time_s - self.map.last_s[entries])
            is_allowed = ~(distance_s <= self.held_out_s)
        if not is_allowed.any():
            return "surveyed_only_then"
        if self.method in ("gaussian", "histogram"):
            gains = np.concatenate([self._log_gain(links, dbm) for links, dbm in known])
            costs = -(self.log_silence[entries] + np.bincount(owners, gains)) * min(1, INDEPENDENT_SIGNALS / len(known))
        else:
            costs = self._distances(scan, known, entries, owners)
        best = np.flatnonzero(is_allowed)[np.argsort(costs[is_allowed], kind="stable")[: max(self.k, N_CANDIDATES)]]
        return _Candidates(entries[best], *self._weights(costs[best]))

    def _distances(
        self, scan: Scan, known: list[tuple[Links, float]], entries: NDArray[np.intp], owners: NDArray[np.intp]
    ) -> Floats:
        """Tversky's distance. Dividing by the root of the total evens out half of a phone's own sensitivity."""
        own_root, roots = (
            np.sqrt(loudness(np.array(list(scan.values()))).sum()),
            np.sqrt(self.map.total_loudness[entries]),
        )
        own = np.repeat(loudness(np.array([dbm for _, dbm in known])), [len(links.entries) for links, _ in known])
        surveyed = np.concatenate([links.loudness for links, _ in known])
        shared = np.bincount(owners, np.minimum(own / own_root, surveyed / roots[owners]))
        return 1 - shared / (OWN_SHARE * own_root + (1 - OWN_SHARE) * roots)

    def _log_gain(self, links: Links, dbm: float) -> Floats:
        """How much likelier the entries make this strength than an entry does that never heard the transmitter."""
        if self.method == "gaussian":
            density = _gaussian(dbm - links.mean_dbm, links.variance + SIGNAL_NOISE_DB**2)
        else:
            density = links.mean(_gaussian(dbm - links.dbm, np.array(SIGNAL_NOISE_DB**2)))
        heard = _heard_probability(links)
        return np.log1p(heard * density / STRAY_DENSITY) - np.log1p(-heard)

    def _weights(self, costs: Floats) -> tuple[Floats, Floats]:
        if self.method in ("gaussian", "histogram"):
            return np.exp(costs[0] - costs), np.exp((costs[0] - costs) / 2)
        closeness = (max(costs[0], 0) + 0.01) / (np.maximum(costs, 0) + 0.01)
        is_neighbour = np.arange(len(costs)) < self.k
        return is_neighbour * closeness ** (WEIGHT_POWER * (self.method != "knn")), closeness**SPREAD_POWER


def _heard_probability(links: Links) -> Floats:
    """A faint transmitter is easily missed, however often the survey heard it."""
    return links.n_heard / (links.n_scans + 1) * np.clip((links.mean_dbm - FLOOR_DBM) / 50, 0.1, 0.95)


def _gaussian(offset: Floats, variance: Floats) -> Floats:
    return np.exp(-(offset**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


def _in_sequence(radio_map: RadioMap, steps: list[_Candidates], seconds: Floats) -> list[_Candidates]:
    """The forward-backward algorithm over each scan's candidates, with heavy-tailed moves between them."""

    def moves(i: int) -> Floats:
        before, after = radio_map.points[steps[i].entries], radio_map.points[steps[i + 1].entries]
        before, after = before - before[0], after - before[0]
        squared = (before**2).sum(axis=1)[:, None] + (after**2).sum(axis=1) - 2 * before @ after.T
        return (1 + squared / (WANDER_M**2 + (SPEED_MPS * (seconds[i + 1] - seconds[i])) ** 2)) ** -2

    beliefs = [step.spread_weights for step in steps]
    for i in range(len(steps) - 1):
        forwards = beliefs[i] @ moves(i) * steps[i + 1].spread_weights
        beliefs[i + 1] = forwards / forwards.sum()
    backwards: Floats | float = 1.0
    for i in reversed(range(len(steps) - 1)):
        message = moves(i) @ (backwards * steps[i + 1].spread_weights)
        backwards = message / message.sum()
        beliefs[i] = beliefs[i] * backwards
    # Consecutive scans err together, so the sequence moves the position but is no ground for a smaller radius.
    return [step._replace(weights=belief) for step, belief in zip(steps, beliefs, strict=True)]


def _prediction(number: int, radio_map: RadioMap, found: _Candidates, method: str) -> Prediction:
    points = radio_map.points[found.entries]
    # A transmitter that travels, such as a train's, was surveyed in places that must not be averaged.
    is_local = np.linalg.norm(points - points[found.weights.argmax()], axis=1) <= MAX_SPREAD_M
    if found.weights @ is_local <= 2 / 3 * found.weights.sum():
        return Prediction(number, reason="transmitters_too_far_apart")
    weights = found.weights * is_local
    centre = weights @ points / weights.sum()
    for _ in range(0 if method == "knn" else 8):  # Weiszfeld's steps towards the geometric median
        pulls = weights / np.hypot(np.linalg.norm(points - centre, axis=1), MEDIAN_BLUR_IN_SPOTS * radio_map.spot_m)
        centre = pulls @ points / pulls.sum()
    spread = np.average(((points - centre) ** 2).sum(axis=1), weights=found.spread_weights * is_local)
    radius_m = RADIUS_68_IN_SIGMAS * np.sqrt((spread + radio_map.spot_m**2) / 2)
    buildings, storeys = Counter[str | None](), Counter[tuple[str | None, int | None]]()
    for entry, weight in zip(found.entries.tolist(), weights.tolist(), strict=True):
        buildings[radio_map.storeys[entry][0]] += weight
        storeys[radio_map.storeys[entry]] += weight
    building = buildings.most_common(1)[0][0]
    floor = next(floor for (name, floor), _ in storeys.most_common() if name == building)
    lon, lat = geodetic(centre)
    return Prediction(number, float(lon), float(lat), float(radius_m), None, building, floor)
