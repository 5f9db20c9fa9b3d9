"""Visits to places, and how well each known place fits as the next one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.choice import Choice
from wayfix_udfs.destinations.places import Grouping
from wayfix_udfs.destinations.space import (
    DAY_S,
    HOUR_S,
    day_of,
    directions,
    hour_likeness,
    lengths,
    log_km,
    same_kind_of_day,
    squared_distances,
    weekday,
)
from wayfix_udfs.packed import Floats

STAY = np.dtype(
    [
        ("started_s", "<f8"),
        ("ended_s", "<f8"),
        ("utc_offset_s", "<f8"),
        ("point", "<f8", 3),
        ("exit", "<f8", 3),  # from the centre to the fix at its end, which tells on which side the device left
        ("place", "<i4"),
    ]
)
REMEMBERED_VISITS = 1000
SHORTLIST = 24
_LATEST_VISITS = 30
_VISITS_AT_ONCE = 16

# Each feature, with the weight that it has until a workspace has visits to learn from. They are reasoned, not fitted.
PLACE_WEIGHTS = {
    "visits": 0.1,
    "visits_this_month": 0.3,
    "visits_this_week": 0.2,
    "visits_today": 0.0,
    "after_this_place": 0.2,
    "after_this_place_lately": 0.1,
    "after_these_two_places": 0.1,
    "after_a_place_nearby": 0.1,
    "before_this_place": 0.1,
    "at_this_hour": 0.2,
    "at_this_hour_and_weekday": 0.1,
    "at_this_hour_after_this_place": 0.1,
    "after_a_stay_as_long": 0.0,
    "arrivals_soon": 0.1,
    "hours_stayed": 0.1,
    "nights_stayed": 0.0,
    "after_this_exit": 0.1,
    "after_this_way_out": 0.1,
    "visits_since": -0.3,
    "days_since": 0.0,
    "is_previous": 0.0,
    "is_second_previous": 0.0,
    "distance": -0.5,
    "beyond_the_exit": 0.5,
    "near_beyond_the_exit": 0.0,
    "nearer_to_the_exit": 0.5,
}
ELSEWHERE_WEIGHTS = {"elsewhere": 1.0, "elsewhere_by_history": 0.0, "elsewhere_by_novelty": 0.5}
CONTEXT = [
    "behind_the_best",
    "visits_here",
    "hours_here",
    "hours_to_get_here",
    "came_from",
    "exit",
    "day",
    "evening",
    "weekend",
]
WEIGHTS = PLACE_WEIGHTS | ELSEWHERE_WEIGHTS | dict.fromkeys(CONTEXT, 0.0)
DEFAULTS = np.array(list(WEIGHTS.values()))


def merge_repeats(stays: np.ndarray) -> np.ndarray:
    """Stays in a row at one place are one visit."""
    is_first = np.diff(stays["place"], prepend=-1) != 0
    visits = stays[is_first]
    last = stays[np.roll(is_first, -1)]
    visits["ended_s"], visits["exit"] = last["ended_s"], last["point"] + last["exit"] - visits["point"]
    return visits


class Departure(NamedTuple):
    """The options on leaving a place: every other known place, best first, and in the features then elsewhere."""

    places: Ints
    points: Floats
    n_visits: Floats
    last_seen_s: Floats
    features: np.ndarray

    def lesson(self, next_place: int) -> Choice:
        listed = self.places[:SHORTLIST].tolist()
        return Choice(self.features, listed.index(next_place) if next_place in listed else len(listed))


def each_departure(visits: np.ndarray) -> Iterator[Departure]:
    for first in range(0, len(visits), _VISITS_AT_ONCE):
        numbers = np.arange(first, min(first + _VISITS_AT_ONCE, len(visits)))
        yield from departures(visits, numbers, visits[numbers])


class _Memory:
    """What each departure remembers, with a row for each and a column for each visit or place."""

    def __init__(self, visits: np.ndarray, numbers: Ints) -> None:
        first = max(numbers[0] + 1 - REMEMBERED_VISITS, 0)
        self.visits, self.here = visits[first : numbers[-1] + 1], numbers[:, None] - first
        self.oldest = np.maximum(self.here + 1 - REMEMBERED_VISITS, 0)
        self.visits_ago = self.here - np.arange(len(self.visits))
        self.is_remembered = (self.visits_ago >= 0) & (self.visits_ago < REMEMBERED_VISITS)
        self.grouping = Grouping(self.visits["place"])
        self.last = self.grouping.last_up_to(self.here)
        sums = self.grouping.sums(
            self.is_remembered * np.vstack([self.visits["point"].T, np.ones(len(self.visits))])[:, None]
        )
        self.n_visits, self.points = sums[3], np.moveaxis(sums[:3] / np.maximum(sums[3], 1), 0, -1)

    def place_before(self, n_visits: int) -> Ints:
        return np.where(self.here >= n_visits, self.visits["place"][np.maximum(self.here - n_visits, 0)], -1)

    def of_previous(self, values: np.ndarray) -> Floats:
        shifted = np.zeros(values.shape)
        np.multiply(values[:, :-1], self.is_remembered[:, :-1], out=shifted[:, 1:])
        return shifted


def departures(visits: np.ndarray, numbers: Ints, left: np.ndarray) -> Iterator[Departure]:
    """From the visits of these rising numbers, each ending as in `left`, and resting on the visits before it alone."""
    memory, here = _Memory(visits, numbers), left[:, None]
    places, rows = memory.grouping.places, np.arange(len(numbers))[:, None]
    is_here = places == here["place"]
    is_option = (memory.n_visits > 0) & ~is_here
    features = _place_features(memory, here)
    merits = np.tensordot(DEFAULTS[: len(PLACE_WEIGHTS)], features, 1)
    order = np.argsort(np.where(is_option, -merits, np.inf), kind="stable")

    best, n_options = order[:, :SHORTLIST], is_option.sum(axis=1)
    elsewhere = rows[:, 0], np.minimum(n_options, SHORTLIST)
    options = np.zeros((len(best), best.shape[1] + 1, len(WEIGHTS)), np.float32)
    options[:, :-1, : len(PLACE_WEIGHTS)] = np.moveaxis(features[:, rows, best], 0, -1)
    options[elsewhere] = 0
    options[elsewhere[0], elsewhere[1], len(PLACE_WEIGHTS) : -len(CONTEXT)] = _novelty(memory)
    merits = np.hstack([merits[rows, best], np.zeros((len(best), 1))])
    merits[elsewhere] = 0
    options[..., -len(CONTEXT)] = merits[:, :1] - merits
    options[..., 1 - len(CONTEXT) :] = _context(memory, here, memory.n_visits[is_here][:, None])[:, None]

    last_seen_s = memory.visits["ended_s"][memory.last[rows, order]]
    in_order = places[order], memory.points[rows, order], memory.n_visits[rows, order], last_seen_s
    for count, *of_places, of_options in zip(n_options.tolist(), *in_order, options, strict=True):
        yield Departure._make([*(each[:count] for each in of_places), of_options[: min(count, SHORTLIST) + 1]])


def _novelty(memory: _Memory) -> Floats:
    n_remembered = memory.here + 1 - memory.oldest
    n_lately = np.minimum(n_remembered, _LATEST_VISITS)
    is_new = (memory.n_visits > 0) & (memory.grouping.last_up_to(memory.here - n_lately) < memory.oldest)
    n_new = is_new.sum(axis=1, keepdims=True)
    return np.hstack([np.ones_like(n_new), np.log(n_remembered), np.log((n_new + 1) / (n_lately - n_new + 1))])


def _place_features(memory: _Memory, here: np.ndarray) -> Floats:
    """By feature, departure and place."""
    visits, of_previous, places, points = memory.visits, memory.of_previous, memory.grouping.places, memory.points
    sequence, leaves_s = visits["place"], here["ended_s"]
    now_s = leaves_s + here["utc_offset_s"]
    arrived_s, left_s = visits["started_s"] + visits["utc_offset_s"], visits["ended_s"] + visits["utc_offset_s"]
    age_days = np.maximum(leaves_s - visits["ended_s"], 0) / DAY_S
    # Counting visits as well as days keeps a habit alive through a month without data.
    some_freshness = 1 / (1 + age_days / 60 + np.abs(memory.visits_ago) / 60)
    freshness = some_freshness**2
    hours = (visits["ended_s"] - visits["started_s"]) / HOUR_S

    is_here = sequence == here["place"]
    after_here, previous = of_previous(is_here), memory.place_before(1)
    nearby = of_previous(1 / (1 + squared_distances(here["point"][:, 0], visits["point"]) / 500**2))
    same_hour = of_previous(hour_likeness(left_s, now_s, 1.5) * same_kind_of_day(left_s, now_s))
    log_hours_here = np.log((leaves_s - here["started_s"]) / HOUR_S + 0.2)
    as_long = of_previous(np.exp(-((np.log(hours + 0.2) - log_hours_here) ** 2)))
    ways_out, way_out = (each["exit"] / (lengths(each["exit"])[..., None] + 30) for each in (visits, here))
    exits_apart = squared_distances((here["point"] + here["exit"])[:, 0], visits["point"] + visits["exit"])
    same_exit = of_previous(1 / (1 + exits_apart / 50**2) ** 2) * lengths(way_out)
    alignment = np.maximum(way_out[:, 0] @ ways_out.T, 0)
    same_way_out = of_previous(alignment**2 * alignment)
    distance = log_km(lengths(points - here["point"]))
    beyond_the_exit = (directions(points - here["point"]) @ way_out.swapaxes(1, 2))[..., 0]
    weights = [
        np.ones_like(freshness),
        freshness,
        np.exp(-age_days / 5),
        day_of(left_s) == day_of(now_s),
        after_here,
        after_here * freshness,
        after_here * of_previous(of_previous(sequence == previous)) * some_freshness,
        nearby * freshness,
        np.hstack([is_here[:, 1:], np.zeros((len(here), 1))]) * freshness,
        same_hour * freshness,
        same_hour * of_previous(weekday(left_s) == weekday(now_s)) * some_freshness,
        same_hour * nearby * some_freshness,
        as_long * nearby * freshness,
        hour_likeness(arrived_s, now_s + HOUR_S / 2, 1.5) * freshness,
        np.minimum(hours, 12) / 4 * freshness,
        (day_of(left_s - 3 * HOUR_S) > day_of(arrived_s - 3 * HOUR_S)) * freshness,
        same_exit * some_freshness,
        same_way_out * nearby * some_freshness,
    ]
    others = [
        np.log1p(memory.here - memory.last),
        np.log1p(np.take_along_axis(age_days, memory.last, axis=1)),
        places == previous,
        places == memory.place_before(2),
        distance,
        beyond_the_exit,
        beyond_the_exit * np.exp(-distance) / 3,
        distance - log_km(lengths(points - here["point"] - here["exit"])),
    ]
    counts = np.array([memory.grouping.sums(each * memory.is_remembered) for each in weights])
    return np.concatenate([np.log1p(10 * counts), others])


def _context(memory: _Memory, here: np.ndarray, n_visits_here: Floats) -> Floats:
    previous = memory.visits[np.maximum(memory.here - 1, 0)]
    now_s = here["ended_s"] + here["utc_offset_s"]
    return np.hstack(
        [
            np.log(n_visits_here),
            np.log((here["ended_s"] - here["started_s"]) / HOUR_S + 0.1),
            np.log(np.maximum(here["started_s"] - previous["ended_s"], 0) / HOUR_S + 0.1),
            log_km(lengths(here["point"] - previous["point"])),
            log_km(lengths(here["exit"])),
            -np.cos(2 * np.pi * now_s / DAY_S),
            -np.sin(2 * np.pi * now_s / DAY_S),
            weekday(now_s) > 4,
        ]
    )
