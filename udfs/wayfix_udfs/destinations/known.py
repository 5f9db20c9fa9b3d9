"""How well each known place fits a trip so far. One more option stands for anywhere else."""

from typing import NamedTuple

import numpy as np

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
    """A row for each instant. The features have one option more than the rest: elsewhere."""

    features: Floats
    shares: Floats  # a rough probability of each place, which needs no fitted weights
    points: Floats
    n_arrivals: Floats
    last_seen_s: Floats


def known_options(trips: np.ndarray, motion: Motion) -> Options:
    """The last of the trips is under way: only its start is read."""
    trip, earlier = trips[-1], trips[-REMEMBERED_TRIPS - 1 : -1]
    # A trip tells of two places, so what follows has a column for each end, in order of time.
    ends = Grouping(_by_end(earlier["origin_place"], earlier["destination_place"], trip["origin_place"]))
    seen_s = _by_end(earlier["started_s"], earlier["ended_s"], trip["started_s"])
    freshness = 1 / (1 + (trip["started_s"] - seen_s) / (30 * DAY_S))
    points = ends.centres(_by_end(earlier["origin"].T, earlier["destination"].T, trip["origin"]).T, freshness)
    is_origin = ends.places == trip["origin_place"]
    n_arrivals = ends.sums(np.arange(len(seen_s)) % 2)

    habits = _habits(trip, earlier, ends)
    paths, familiarity = _paths(trip, earlier, ends, motion)
    geometry = _geometry(trip["origin"], points, is_origin, motion)
    habits = np.broadcast_to(habits[:, None], (len(habits), *geometry.shape[1:]))
    features = np.concatenate([habits, paths, geometry]).transpose(1, 2, 0)
    merits = features @ DEFAULTS[_OF_PLACES]
    stages, best = np.arange(len(merits))[:, None], np.argsort(-merits, axis=1, kind="stable")[:, :SHORTLIST]

    options = np.zeros((len(best), best.shape[1] + 1, len(WEIGHTS)), np.float32)
    options[:, :-1, _OF_PLACES] = features[stages, best]
    of_history = np.tile(_novelty(trips, n_arrivals[is_origin][0]), (len(best), 1))
    nearest, is_weekend = geometry[0].min(axis=1, keepdims=True), weekday(motion.local_s) > 4
    options[:, -1, _OF_ELSEWHERE] = np.hstack(
        [of_history, log_km(motion.displacement_m), familiarity, nearest, is_weekend]
    )
    merits = np.hstack([merits[stages, best], np.zeros((len(best), 1))])
    options[..., _OF_ELSEWHERE.stop] = merits[:, :1] - merits
    options[..., _OF_ELSEWHERE.stop + 1 :] = np.hstack([familiarity, motion.context])[:, None]
    return Options(options, softmax(merits[:, :-1]), points[best], n_arrivals[best], seen_s[ends.last][best])


def _by_end(origins: np.ndarray, destinations: np.ndarray, last_origin: np.ndarray) -> np.ndarray:
    merged = np.empty((*origins.shape[:-1], 2 * origins.shape[-1] + 1), origins.dtype)
    merged[..., :-1:2], merged[..., 1::2], merged[..., -1] = origins, destinations, last_origin
    return merged


def _log_counts(ends: Grouping, arrivals: list[Floats], departures: list[Floats]) -> Floats:
    """For each row of weights, how many earlier trips ended, or began, at each place."""
    rows = np.zeros((len(arrivals) + len(departures), *arrivals[0].shape[:-1], 2 * arrivals[0].shape[-1] + 1))
    rows[: len(arrivals), ..., 1::2], rows[len(arrivals) :, ..., :-1:2] = arrivals, departures
    return np.log1p(ends.sums(rows) * 10)


def _habits(trip: np.ndarray, earlier: np.ndarray, ends: Grouping) -> Floats:
    local_s, now_s = earlier["started_s"] + earlier["utc_offset_s"], trip["started_s"] + trip["utc_offset_s"]
    age_days = (trip["started_s"] - earlier["started_s"]) / DAY_S
    freshness = 1 / (1 + age_days / 30)
    same_hour = freshness * hour_likeness(local_s, now_s, 1.5) * same_kind_of_day(local_s, now_s)
    same_origin = freshness / (1 + (lengths(earlier["origin"] - trip["origin"]) / 300) ** 2) ** 2
    counts = _log_counts(
        ends,
        [np.ones(len(earlier)), np.exp(-age_days / 7), same_hour, same_origin, same_origin * same_hour],
        [freshness, np.exp(-2 * age_days)],
    )
    others = [
        np.log1p(len(earlier) - ends.last / 2),
        ends.places == trip["origin_place"],
        ends.places == (earlier["origin_place"][-1] if len(earlier) else -1),
    ]
    return np.vstack([counts, others])


def _nearest_on_outlines(earlier: np.ndarray, probes: Floats) -> tuple[np.ndarray, Floats]:
    """For each probe and trip, the number of the nearest point of its outline, and the square of the distance."""
    centre = probes[0, -1].astype(np.float32)
    outlines = (earlier["outline"] - centre).reshape(-1, 3).astype(float)
    flat = (probes - centre).reshape(-1, 3)
    squares = flat @ (-2 * outlines.T)
    squares += np.einsum("ij,ij->i", outlines, outlines)
    squares = squares.reshape(-1, N_OUTLINE_POINTS)
    nearest, shape = squares.argmin(axis=1), (*probes.shape[:2], len(earlier))
    least = squares[np.arange(len(squares)), nearest].reshape(shape) + lengths(probes - centre)[..., None] ** 2
    return nearest.reshape(shape), least


def _paths(trip: np.ndarray, earlier: np.ndarray, ends: Grouping, motion: Motion) -> tuple[Floats, Floats]:
    """Likeness to earlier trips, followed forwards to their destinations and backwards to their origins."""
    nearest, squares = _nearest_on_outlines(earlier, motion.probes)
    spacing_m = earlier["length_m"] / (N_OUTLINE_POINTS - 1)
    tolerance_m = 80 + 0.03 * motion.travelled_m + 0.1 * spacing_m
    closeness = 1 / (1 + np.maximum(squares - (spacing_m / 2) ** 2, 0) / tolerance_m[:, None] ** 2)
    spot = closeness[:, -1] ** 2
    stretch = closeness[:, -1] * closeness[:, -2]
    path = closeness[:, -1] * closeness[:, :-1].mean(axis=1) ** 2
    advance = np.sign(nearest[:, -1] - nearest[:, 1]) + np.sign(nearest[:, -1] - nearest[:, -2])
    forwards, backwards = np.clip(0.5 + advance / 2, 0.02, 1), np.clip(0.5 - advance / 2, 0.02, 1)

    same_way_so_far = np.exp(-2 * np.log((nearest[:, -1] * spacing_m + 300) / (motion.travelled_m + 300)) ** 2)
    share_of_duration = (motion.elapsed_s + 1) / (earlier["ended_s"] - earlier["started_s"] + 1)
    same_pace = 1 / (1 + share_of_duration**4 + 0.1 / share_of_duration)
    age_days = (trip["started_s"] - earlier["started_s"]) / DAY_S
    freshness = 1 / (1 + age_days / 30)
    ahead_s = np.minimum(motion.elapsed_s, 3 * HOUR_S)
    soon = freshness * hour_likeness(earlier["ended_s"] + earlier["utc_offset_s"], motion.local_s + ahead_s, 1.5)
    followed = path * forwards
    arrivals = [
        followed,
        followed / (1 + age_days / 3),
        followed * same_way_so_far * same_pace,
        stretch * forwards,
        spot * freshness,
        spot * freshness * same_pace,
        spot * soon,
        soon,
    ]
    counts = _log_counts(ends, arrivals, [path * backwards, stretch * backwards])
    return counts, np.log1p(10 * stretch.sum(axis=1, keepdims=True))


def _geometry(origin: Floats, points: Floats, is_origin: np.ndarray, motion: Motion) -> Floats:
    from_probes_m = distances(motion.probes - origin, points - origin)
    left_m, direct_m = from_probes_m[:, -1], lengths(points - origin)
    distance = log_km(left_m)
    towards = (points - motion.here[:, None]) / (left_m[..., None] + 100)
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
            distance - log_km(from_probes_m.min(axis=1)),
            is_origin * (1 - motion.straightness),
        ]
    )


def _novelty(trips: np.ndarray, arrivals_at_origin: float) -> list[float]:
    latest = np.arange(max(len(trips) - 31, 0), len(trips) - 1)
    n_new = np.count_nonzero(
        trips["destination_place"][latest] == 2 * latest + 1
    )  # the end that opened a place names it
    odds = (n_new + 1) / (len(latest) - n_new + 1)
    return [1.0, np.log(min(len(trips), REMEMBERED_TRIPS)), np.log(odds), np.log1p(arrivals_at_origin)]
