"""How well each known place fits a trip so far. One more option stands for anywhere else.

Several trips are asked about at once, to share numpy's overhead. Arrays run by trip, stage, and earlier trip or place.
"""

import math
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Bools, Ints
from wayfix_udfs.destinations.choice import softmax
from wayfix_udfs.destinations.motion import CONTEXT, Motion
from wayfix_udfs.destinations.places import Grouping
from wayfix_udfs.destinations.space import (
    DAY_S,
    HOUR_S,
    distances,
    hour_likeness,
    lengths,
    log_km,
    same_kind_of_day,
    weekday,
)
from wayfix_udfs.destinations.trips import N_OUTLINE_POINTS
from wayfix_udfs.packed import Floats

REMEMBERED_TRIPS = 400
SHORTLIST = 20
_LATEST_TRIPS = 30

# Each feature, with the weight that it has until a workspace has trips to learn from. They are reasoned, not fitted.
HABIT_WEIGHTS = {
    "arrivals": 0.1,
    "arrivals_lately": 0.1,
    "arrivals_at_this_hour": 0.1,
    "arrivals_from_this_origin": 0.0,
    "arrivals_from_this_origin_at_this_hour": 0.1,
    "departures": 0.1,
    "departures_today": 0.0,
    "trips_since": -0.2,
    "is_origin": 0.0,
    "is_last_origin": 0.0,
}
PATH_WEIGHTS = {
    "same_path": 0.1,
    "same_path_lately": 0.0,
    "same_path_and_pace": 0.2,
    "same_stretch": 0.2,
    "same_spot": 0.0,
    "same_spot_and_pace": 0.1,
    "same_spot_and_hour": 0.1,
    "arrivals_soon": 0.1,
    "same_path_back": 0.0,
    "same_stretch_back": 0.2,
}
GEOMETRY_WEIGHTS = {
    "distance": -0.5,
    "distance_from_origin": 0.0,
    "is_here": 0.0,
    "too_far_for_the_way_so_far": -0.5,
    "too_far_for_the_speed": 0.0,
    "detour": -0.5,
    "detour_when_straight": -0.5,
    "ahead": 0.5,
    "ahead_lately": 0.5,
    "passed_by": 0.0,
    "origin_when_winding": 0.5,
}
ELSEWHERE_WEIGHTS = {
    "elsewhere": 1.0,
    "elsewhere_by_history": 0.2,
    "elsewhere_by_novelty": 0.2,
    "elsewhere_by_origin": 0.0,
    "elsewhere_by_displacement": 0.0,
    "elsewhere_by_familiarity": -0.3,
    "elsewhere_by_nearest_place": 0.0,
    "elsewhere_by_weekend": 0.0,
}
_PLACE_WEIGHTS = HABIT_WEIGHTS | PATH_WEIGHTS | GEOMETRY_WEIGHTS
WEIGHTS = _PLACE_WEIGHTS | ELSEWHERE_WEIGHTS | dict.fromkeys(["behind_the_best", "familiarity", *CONTEXT], 0.0)
DEFAULTS = np.array(list(WEIGHTS.values()))
_OF_PLACES = slice(len(_PLACE_WEIGHTS))
_OF_ELSEWHERE = slice(_OF_PLACES.stop, _OF_PLACES.stop + len(ELSEWHERE_WEIGHTS))


class Options(NamedTuple):
    """By trip and stage. The features and is_option have one option more than the rest: elsewhere."""

    features: Floats
    is_option: Bools  # false for the copies of the best place that fill up a short list
    shares: Floats  # a rough probability of each place, which needs no fitted weights
    points: Floats
    n_arrivals: Floats
    last_seen_s: Floats


class _Memory:
    """What each asked trip remembers: earlier trips, and the places at their ends. All else has no weight."""

    def __init__(self, trips: np.ndarray, numbers: Ints) -> None:
        first = max(numbers[0] - REMEMBERED_TRIPS, 0)
        read = trips[first : numbers[-1] + 1]
        self.asked, self.earlier = trips[numbers, None, None], read[:-1]
        self.age_days = np.maximum(self.asked["started_s"] - self.earlier["started_s"], 0) / DAY_S
        self.freshness = 1 / (1 + self.age_days / 30)

        # A trip tells of two places, so what follows has a column for each end, in order of time.
        ends, origins = np.arange(2 * len(read) - 1), 2 * (numbers[:, None, None] - first)
        grouping = Grouping(_by_end(read, "origin_place", "destination_place"))
        self.places, self._is_at = grouping.places, np.zeros((len(ends), len(grouping.places)))
        self._is_at[ends, grouping.number_of_member] = 1
        is_remembered = (ends <= origins) & (ends >= origins - 2 * REMEMBERED_TRIPS)
        self.is_earlier = is_remembered[..., 1::2]
        self.is_origin = self.places == self.asked["origin_place"]

        last = grouping.last_up_to(origins)
        self.is_known = last >= np.maximum(origins - 2 * REMEMBERED_TRIPS, 0)
        self.trips_since = (origins - last) / 2
        seen_s = _by_end(read, "started_s", "ended_s")
        self.last_seen_s = seen_s[last]

        weights = is_remembered / (1 + np.maximum(self.asked["started_s"] - seen_s, 0) / (30 * DAY_S))
        sums = (weights * np.vstack([_by_end(read, "origin", "destination").T, np.ones(len(ends))])) @ self._is_at
        self.points = (sums[:, :3] / np.maximum(sums[:, 3:], 1e-12)).swapaxes(1, 2)
        self.n_arrivals = self.is_earlier @ self._is_at[1::2]

    def log_counts(self, arrivals: list[Floats], departures: list[Floats]) -> Floats:
        """For each array of weights, how many earlier trips ended, or began, at each place."""
        counts = []
        for listed, is_at in ((arrivals, self._is_at[1::2]), (departures, self._is_at[:-1:2])):
            weights = np.array(listed)
            weights *= self.is_earlier
            rows = weights.shape[:-1]
            counts.append((weights.reshape(math.prod(rows), len(is_at)) @ is_at).reshape(*rows, -1))
        return np.log1p(np.concatenate(counts) * 10)


def _by_end(trips: np.ndarray, at_origin: str, at_destination: str) -> np.ndarray:
    """Without the last destination."""
    return np.stack([trips[at_origin], trips[at_destination]], axis=1).reshape(-1, *trips[at_origin].shape[1:])[:-1]


def known_options(trips: np.ndarray, numbers: Ints, motion: Motion) -> Options:
    """The trips of these rising numbers are under way. Each rests on its own start and the trips before it."""
    memory = _Memory(trips, numbers)
    paths, familiarity = _paths(memory, motion)
    geometry = _geometry(memory, motion)
    habits = np.broadcast_to(_habits(memory, trips, numbers), (len(HABIT_WEIGHTS), *geometry.shape[1:]))
    features = np.moveaxis(np.concatenate([habits, paths, geometry]), 0, -1)
    merits = np.tensordot(features, DEFAULTS[_OF_PLACES], 1)
    best = np.argsort(np.where(memory.is_known, -merits, np.inf), kind="stable")[..., :SHORTLIST]
    trip, stage = np.arange(best.shape[0])[:, None, None], np.arange(best.shape[1])[:, None]
    is_listed = memory.is_known[trip, 0, best]
    best = np.where(is_listed, best, best[..., :1])

    one = np.ones_like(familiarity)
    options = np.zeros((*best.shape[:2], best.shape[2] + 1, len(WEIGHTS)), np.float32)
    options[..., :-1, _OF_PLACES] = features[trip, stage, best]
    of_elsewhere = [
        one * _novelty(memory, trips, numbers),
        log_km(motion.displacement_m),
        familiarity,
        geometry[0].min(axis=-1, keepdims=True, where=memory.is_known, initial=np.inf),
        weekday(motion.local_s) > 4,
    ]
    options[..., -1, _OF_ELSEWHERE] = np.dstack(of_elsewhere)
    merits = merits[trip, stage, best]
    options[..., _OF_ELSEWHERE.stop] = merits[..., :1] - np.dstack([merits, 0 * one])
    options[..., _OF_ELSEWHERE.stop + 1 :] = np.dstack([familiarity, motion.context])[..., None, :]
    return Options(
        options,
        np.dstack([is_listed, one > 0]),
        softmax(merits, is_listed),
        memory.points[trip, best],
        memory.n_arrivals[trip, 0, best],
        memory.last_seen_s[trip, 0, best],
    )


def _habits(memory: _Memory, trips: np.ndarray, numbers: Ints) -> Floats:
    trip, earlier, age_days, freshness = memory.asked, memory.earlier, memory.age_days, memory.freshness
    local_s, now_s = earlier["started_s"] + earlier["utc_offset_s"], trip["started_s"] + trip["utc_offset_s"]
    same_hour = freshness * hour_likeness(local_s, now_s, 1.5) * same_kind_of_day(local_s, now_s)
    same_origin = freshness / (1 + (lengths(earlier["origin"] - trip["origin"]) / 300) ** 2) ** 2
    counts = memory.log_counts(
        [np.ones_like(age_days), np.exp(-age_days / 7), same_hour, same_origin, same_origin * same_hour],
        [freshness, np.exp(-2 * age_days)],
    )
    last_origins = np.where(numbers > 0, trips["origin_place"][numbers - 1], -1)
    others = [np.log1p(memory.trips_since), memory.is_origin, memory.places == last_origins[:, None, None]]
    return np.concatenate([counts, others])


def _nearest_on_outlines(memory: _Memory, probes: Floats) -> tuple[Ints, Floats]:
    """By probe, trip, stage and earlier trip: the nearest point of its outline, and the square of the distance."""
    centre, shape = probes[0, 0, -1], (*probes.shape[:-1], len(memory.earlier))
    probes, outlines = probes - centre, (memory.earlier["outline"] - centre).reshape(-1, 3)
    # The fourth column adds each point's own square within the product.
    these = np.concatenate([-2 * probes, np.ones((*probes.shape[:-1], 1))], axis=-1).reshape(len(probes), -1, 4)
    those = np.vstack([outlines.T, np.einsum("ij,ij->i", outlines, outlines)])
    rows = np.arange(math.prod(shape[1:]))
    nearest, least = np.empty((len(probes), len(rows)), np.int64), np.empty((len(probes), len(rows)))
    for trip, of_trip in enumerate(these):  # one at a time stays in the processor's cache
        squares = (of_trip @ those).reshape(-1, N_OUTLINE_POINTS)
        least[trip] = squares[rows, squares.argmin(axis=1, out=nearest[trip])]
    least = least.reshape(shape) + lengths(probes)[..., None] ** 2
    return np.moveaxis(nearest.reshape(shape), 2, 0), np.moveaxis(least, 2, 0)


def _paths(memory: _Memory, motion: Motion) -> tuple[Floats, Floats]:
    """Likeness to earlier trips, followed forwards to their destinations and backwards to their origins."""
    earlier, freshness = memory.earlier, memory.freshness
    nearest, squares = _nearest_on_outlines(memory, motion.probes)
    spacing_m = earlier["length_m"] / (N_OUTLINE_POINTS - 1)
    tolerance_m = 80 + 0.03 * motion.travelled_m + 0.1 * spacing_m
    closeness = 1 / (1 + np.maximum(squares - (spacing_m / 2) ** 2, 0) / tolerance_m**2)
    spot = closeness[-1] ** 2
    stretch = closeness[-1] * closeness[-2]
    path = closeness[-1] * closeness[:-1].mean(axis=0) ** 2
    advance = np.sign(nearest[-1] - nearest[1]) + np.sign(nearest[-1] - nearest[-2])
    forwards, backwards = np.clip(0.5 + advance / 2, 0.02, 1), np.clip(0.5 - advance / 2, 0.02, 1)

    same_way_so_far = np.exp(-2 * np.log((nearest[-1] * spacing_m + 300) / (motion.travelled_m + 300)) ** 2)
    share_of_duration = (motion.elapsed_s + 1) / (earlier["ended_s"] - earlier["started_s"] + 1)
    same_pace = 1 / (1 + (share_of_duration**2) ** 2 + 0.1 / share_of_duration)
    ahead_s = np.minimum(motion.elapsed_s, 3 * HOUR_S)
    soon = freshness * hour_likeness(earlier["ended_s"] + earlier["utc_offset_s"], motion.local_s + ahead_s, 1.5)
    followed = path * forwards
    arrivals = [
        followed,
        followed / (1 + memory.age_days / 3),
        followed * same_way_so_far * same_pace,
        stretch * forwards,
        spot * freshness,
        spot * freshness * same_pace,
        spot * soon,
        soon,
    ]
    counts = memory.log_counts(arrivals, [path * backwards, stretch * backwards])
    return counts, np.log1p(10 * (stretch * memory.is_earlier).sum(axis=-1, keepdims=True))


def _geometry(memory: _Memory, motion: Motion) -> Floats:
    origin, points = memory.asked["origin"], memory.points[:, None]
    from_probes_m = distances(motion.probes, points)
    left_m, direct_m = from_probes_m[..., -1, :], lengths(points - origin)
    distance = log_km(left_m)
    towards = (points - motion.here[..., None, :]) / (left_m[..., None] + 100)
    detour = np.minimum(np.log((motion.displacement_m + left_m + 300) / (direct_m + 300)), 1.5)
    return np.array(
        [
            distance,
            np.broadcast_to(log_km(direct_m), distance.shape),
            np.exp(-left_m / 200),
            np.maximum(distance - log_km(motion.travelled_m), 0),
            np.maximum(distance - motion.log_speed, 0),
            detour,
            detour * motion.straightness,
            (towards @ motion.course[..., None])[..., 0],
            (towards @ motion.heading[..., None])[..., 0],
            distance - log_km(from_probes_m.min(axis=-2)),
            memory.is_origin * (1 - motion.straightness),
        ]
    )


def _novelty(memory: _Memory, trips: np.ndarray, numbers: Ints) -> Floats:
    latest = np.maximum(numbers[:, None] - np.arange(1, _LATEST_TRIPS + 1), -1)
    is_new = trips["destination_place"][latest] == 2 * latest + 1  # the end that opened a place names it
    n_new = is_new.sum(axis=1, where=latest >= 0)
    odds = (n_new + 1) / (np.minimum(numbers, _LATEST_TRIPS) - n_new + 1)
    n_trips, arrivals_here = np.minimum(numbers + 1, REMEMBERED_TRIPS), memory.n_arrivals[memory.is_origin]
    return np.column_stack([np.ones(len(numbers)), np.log(n_trips), np.log(odds), np.log1p(arrivals_here)])[:, None]
