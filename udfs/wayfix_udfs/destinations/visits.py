"""Visits to places, and how well each known place fits as the next one."""

import numpy as np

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
_NOTHING = np.zeros(1)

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


class Departure:
    """The options on leaving the last of these visits: every other known place, best first, and then elsewhere."""

    def __init__(self, visits: np.ndarray) -> None:
        visits, leaves_s = visits[-REMEMBERED_VISITS:], visits["ended_s"][-1]
        places = Grouping(visits["place"])
        points = places.centres(visits["point"], np.ones(len(visits)))
        n_visits = places.sums(np.ones(len(visits)))
        is_here = places.places == visits["place"][-1]
        features = _place_features(visits, leaves_s, places, points)
        merits = features @ DEFAULTS[: len(PLACE_WEIGHTS)]
        order = np.flatnonzero(~is_here)[np.argsort(-merits[~is_here], kind="stable")]
        self.places, self.points, self.n_visits = places.places[order], points[order], n_visits[order]
        self.last_seen_s = visits["ended_s"][places.last[order]]

        best = order[:SHORTLIST]
        merits = np.append(merits[best], 0)
        self.features = np.zeros((len(best) + 1, len(WEIGHTS)), np.float32)
        self.features[:-1, : len(PLACE_WEIGHTS)] = features[best]
        n_lately = min(len(visits), 30)
        n_new = len(places.places) - len(np.unique(visits["place"][:-n_lately]))
        novelty = np.log((n_new + 1) / (n_lately - n_new + 1))
        self.features[-1, len(PLACE_WEIGHTS) : -len(CONTEXT)] = 1, np.log(len(visits)), novelty
        self.features[:, -len(CONTEXT)] = merits[0] - merits
        self.features[:, 1 - len(CONTEXT) :] = _context(visits, leaves_s, n_visits[is_here][0])

    def lesson(self, next_place: int) -> Choice:
        listed = self.places[:SHORTLIST].tolist()
        return Choice(self.features, listed.index(next_place) if next_place in listed else len(listed))


def _place_features(visits: np.ndarray, leaves_s: float, places: Grouping, points: Floats) -> Floats:
    here, sequence = visits[-1], visits["place"]
    now_s = leaves_s + here["utc_offset_s"]
    arrived_s, left_s = visits["started_s"] + visits["utc_offset_s"], visits["ended_s"] + visits["utc_offset_s"]
    age_days = (leaves_s - visits["ended_s"]) / DAY_S
    # Counting visits as well as days keeps a habit alive through a month without data.
    freshness = 1 / (1 + age_days / 60 + np.arange(len(visits))[::-1] / 60) ** 2
    hours = (visits["ended_s"] - visits["started_s"]) / HOUR_S

    def of_previous(values: np.ndarray) -> Floats:
        return np.concatenate([_NOTHING, values[:-1]])

    is_here = sequence == here["place"]
    after_here = of_previous(is_here)
    previous, second_previous = np.append([-1, -1], sequence)[[-2, -3]]
    nearby = of_previous(1 / (1 + (lengths(visits["point"] - here["point"]) / 500) ** 2))
    same_hour = of_previous(hour_likeness(left_s, now_s, 1.5) * same_kind_of_day(left_s, now_s))
    as_long = of_previous(np.exp(-(np.log((hours + 0.2) / ((leaves_s - here["started_s"]) / HOUR_S + 0.2)) ** 2)))
    ways_out = visits["exit"] / (lengths(visits["exit"])[:, None] + 30)
    exits_apart_m = lengths(visits["point"] + visits["exit"] - here["point"] - here["exit"])
    same_exit = of_previous(1 / (1 + (exits_apart_m / 50) ** 2) ** 2) * lengths(ways_out[-1])
    same_way_out = of_previous(np.maximum(ways_out @ ways_out[-1], 0) ** 3)
    distance = log_km(lengths(points - here["point"]))
    beyond_the_exit = directions(points - here["point"]) @ ways_out[-1]
    weights = [
        np.ones(len(visits)),
        freshness,
        np.exp(-age_days / 5),
        day_of(left_s) == day_of(now_s),
        after_here,
        after_here * freshness,
        after_here * of_previous(of_previous(sequence == previous)) * np.sqrt(freshness),
        nearby * freshness,
        np.concatenate([is_here[1:], _NOTHING]) * freshness,
        same_hour * freshness,
        same_hour * of_previous(weekday(left_s) == weekday(now_s)) * np.sqrt(freshness),
        same_hour * nearby * np.sqrt(freshness),
        as_long * nearby * freshness,
        hour_likeness(arrived_s, now_s + HOUR_S / 2, 1.5) * freshness,
        np.minimum(hours, 12) * freshness / 4,
        (day_of(left_s - 3 * HOUR_S) > day_of(arrived_s - 3 * HOUR_S)) * freshness,
        same_exit * np.sqrt(freshness),
        same_way_out * nearby * np.sqrt(freshness),
    ]
    others = [
        np.log(len(visits) - places.last),
        np.log1p(age_days[places.last]),
        places.places == previous,
        places.places == second_previous,
        distance,
        beyond_the_exit,
        beyond_the_exit * np.exp(-distance) / 3,
        distance - log_km(lengths(points - here["point"] - here["exit"])),
    ]
    return np.vstack([np.log1p(10 * places.sums(np.array(weights))), others]).T


def _context(visits: np.ndarray, leaves_s: float, n_visits_here: float) -> list[float]:
    here, previous = visits[-1], visits[-2:][0]
    now_s = leaves_s + here["utc_offset_s"]
    return [
        np.log(n_visits_here),
        np.log((leaves_s - here["started_s"]) / HOUR_S + 0.1),
        np.log(max(here["started_s"] - previous["ended_s"], 0) / HOUR_S + 0.1),
        float(log_km(lengths(here["point"] - previous["point"]))),
        float(log_km(lengths(here["exit"]))),
        -np.cos(2 * np.pi * now_s / DAY_S),
        -np.sin(2 * np.pi * now_s / DAY_S),
        float(weekday(now_s) > 4),
    ]
