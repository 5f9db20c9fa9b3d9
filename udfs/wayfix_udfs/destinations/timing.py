"""How long a stay or a journey will last, from earlier ones weighted by their likeness to it."""

from typing import NamedTuple

import numpy as np

from wayfix_udfs.destinations.space import DAY_S, HOUR_S, hour_likeness, lengths, same_kind_of_day
from wayfix_udfs.packed import Floats

# A wide spread counts as half an example, so that one or two earlier visits do not give a narrow interval.
_SPREAD = np.exp(np.linspace(-3, 3, 13))
_SPREAD_WEIGHTS = np.exp(-0.5 * (np.log(_SPREAD) / 1.5) ** 2)
_SPREAD_WEIGHTS *= 0.5 / _SPREAD_WEIGHTS.sum()


class Durations(NamedTuple):
    seconds: Floats
    weights: Floats

    @classmethod
    def around(cls, typical_s: float, seconds: Floats, weights: Floats) -> "Durations":
        return cls(np.concatenate([seconds, typical_s * _SPREAD]), np.concatenate([weights, _SPREAD_WEIGHTS]))

    def quantiles(self, shares: Floats) -> Floats:
        order = np.argsort(self.seconds, kind="stable")
        weights = self.weights[order] + 1e-12
        reached = weights.cumsum()
        return np.interp(shares * reached[-1], reached - weights / 2, self.seconds[order])


def _likeness(visits: np.ndarray, point: Floats) -> Floats:
    return 1 / (1 + ((lengths(visits["point"] - point) / 200) ** 2) ** 2)


def _freshness(n_visits: int) -> Floats:
    return 1 / (1 + np.arange(n_visits)[::-1] / 200)


def _thinly(weights: Floats) -> Floats:
    """Examples from other places are worth one example in all."""
    return weights / (weights.sum() + 1)


def _usual_journey_s(distance_m: Floats) -> Floats:
    return 300 + 30 * np.sqrt(distance_m)


def journey(visits: np.ndarray, destination: Floats, at_least_s: float = 0) -> Durations:
    """From leaving the last of the visits to arriving at the destination, if it takes at least this long."""
    earlier, later = visits[:-1], visits[1:]
    usual_s = float(_usual_journey_s(lengths(destination - visits["point"][-1])))
    seconds = (
        (later["started_s"] - earlier["ended_s"])
        * usual_s
        / _usual_journey_s(lengths(later["point"] - earlier["point"]))
    )
    is_from_here, is_to_there = _likeness(earlier, visits["point"][-1]), _likeness(later, destination)
    weights = _freshness(len(later)) * (seconds >= at_least_s)
    weights = weights * is_from_here * is_to_there + _thinly(weights * (0.1 + is_from_here + is_to_there))
    left = Durations.around(max(usual_s - at_least_s, usual_s / 4, at_least_s / 2), seconds - at_least_s, weights)
    return Durations(np.maximum(left.seconds, 0) + at_least_s, left.weights)


def stay(visits: np.ndarray, place: Floats, arrives_s: float) -> Durations:
    """Of a visit to the place that begins at this instant. The last of the visits may not be over, and is left out."""
    earlier, now_s = visits[:-1], arrives_s + visits["utc_offset_s"][-1]
    arrived_s = earlier["started_s"] + earlier["utc_offset_s"]
    weights = _freshness(len(earlier)) * (
        0.03 + hour_likeness(arrived_s, now_s, 2) * same_kind_of_day(arrived_s, now_s)
    )
    weights = weights * _likeness(earlier, place) + _thinly(weights)
    return Durations.around(2 * HOUR_S, earlier["ended_s"] - earlier["started_s"], weights)


def rest_of_stay(visits: np.ndarray, instant_s: float) -> Durations:
    """Of the last of the visits, from earlier ones there that were under way at this time of day."""
    earlier, here = visits[:-1], visits[-1]
    now_s, stayed_s = instant_s + here["utc_offset_s"], instant_s - here["started_s"]
    arrived_s = earlier["started_s"] + earlier["utc_offset_s"]
    then_stayed_s = (now_s - arrived_s) % DAY_S + stayed_s // DAY_S * DAY_S
    left_s = earlier["ended_s"] - earlier["started_s"] - then_stayed_s
    weights = _freshness(len(earlier)) * same_kind_of_day(arrived_s + then_stayed_s, now_s) ** 2 * (left_s > 0)
    weights /= 1 + np.log((then_stayed_s + HOUR_S) / (stayed_s + HOUR_S)) ** 2
    weights = weights * _likeness(earlier, here["point"]) + _thinly(weights) / 2
    return Durations.around(max(stayed_s, HOUR_S / 2), np.maximum(left_s, 0), weights)
