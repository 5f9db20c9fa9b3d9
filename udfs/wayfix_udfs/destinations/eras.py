"""Fitted parameters that never know the future.

All devices' trips are pooled in order of time, and the parameters are fitted again each time their number has doubled.
A prediction takes the last fit whose trips were all over, with their stays, a day before its instant.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations import known, predestination, predestination_fit, unseen, visits
from wayfix_udfs.destinations.choice import Choice, Scorer, fit_scorer
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.ranker import Question, in_batches
from wayfix_udfs.destinations.space import DAY_S
from wayfix_udfs.packed import Floats

# The weights are few, so later trips would add time and no skill. Each device's own history always counts in full.
SIZES = [25, 50, 100, 200, 400, 800, 1600, 3200, 6400]
UNSETTLED_TRIPS, UNSETTLED_VISITS = 2, 3

Lesson = TypeVar("Lesson")
Model = TypeVar("Model")
Era = dict[str, Any]


class TripModel(NamedTuple):
    places: Scorer
    spots: Scorer
    predestination: predestination.Parameters


class Eras(Generic[Model]):
    def __init__(self, stored: Sequence[Era], read: Callable[[Era], Model], default: Model) -> None:
        self._starts_s = np.array([era["from_s"] for era in stored])
        self._models = [(0, default), *((era["n_examples"], read(era)) for era in stored)]

    def at(self, instant_s: float) -> tuple[int, Model]:
        """How many examples the model in force was fitted on, and the model."""
        return self._models[self.numbers_at(instant_s)]

    def numbers_at(self, instants_s: Floats | float) -> Ints:
        return self._starts_s.searchsorted(instants_s, "right")


def trip_eras(stored: Sequence[Era]) -> Eras[TripModel]:
    def read(era: Era) -> TripModel:
        scorers = Scorer.stored(era["places"]), Scorer.stored(era["spots"])
        return TripModel(*scorers, predestination.Parameters.stored(era["predestination"]))

    default = TripModel(Scorer.plain(known.DEFAULTS), Scorer.plain(unseen.DEFAULTS), predestination.DEFAULTS)
    return Eras(stored, read, default)


def visit_eras(stored: Sequence[Era]) -> Eras[Scorer]:
    return Eras(stored, lambda era: Scorer.stored(era["places"]), Scorer.plain(visits.DEFAULTS))


def trips_settled_s(history: History) -> Floats:
    """Later fixes can still move a stay, or join it to the next, until the trip after that one has begun."""
    return history.trips["started_s"][UNSETTLED_TRIPS:]


def visits_settled_s(history: History) -> Floats:
    return visits.merge_repeats(history.stays)["started_s"][UNSETTLED_VISITS:]


def earliest_lessons(settled_s: Iterable[Floats]) -> list[tuple[float, int]]:
    """The instant and the device's number of each lesson that a fit reads, in order. Ties go to the first device."""
    lessons = (zip(each[: SIZES[-1]].tolist(), repeat(device)) for device, each in enumerate(settled_s))
    earliest = heapq.nsmallest(SIZES[-1], chain.from_iterable(lessons))
    last_s = max(_cuts_s(earliest), default=-np.inf)
    return [lesson for lesson in earliest if lesson[0] <= last_s]


def _cuts_s(earliest: Sequence[tuple[float, int]]) -> list[float]:
    return sorted({earliest[size - 1][0] for size in SIZES if size <= len(earliest)})


def fit_eras(histories: Sequence[History], ground: Ground) -> dict[str, Any]:
    def trip_lessons(device: int, count: int) -> Iterable[tuple[list[Choice], list[Choice], predestination_fit.Lesson]]:
        trips, stages, _ = histories[device]
        of_cells = predestination_fit.lessons(histories[device], count, ground)
        for numbers in in_batches(np.arange(count)):
            question = Question(trips, numbers, stages["training"][numbers])
            for places, spots in question.lessons(trips["destination"][numbers]):
                yield places, spots, next(of_cells)

    def fit_trips(lessons: list[tuple[list[Choice], list[Choice], predestination_fit.Lesson]]) -> Era:
        places, spots, cells = zip(*lessons, strict=True)
        return {
            "places": fit_scorer([choice for each in places for choice in each], known.DEFAULTS)._asdict(),
            "spots": fit_scorer([choice for each in spots for choice in each], unseen.DEFAULTS)._asdict(),
            "predestination": predestination_fit.fit(cells)._asdict(),
        }

    def visit_lessons(device: int, count: int) -> Iterable[Choice]:
        each = visits.merge_repeats(histories[device].stays)
        return map(visits.Departure.lesson, visits.each_departure(each[:count]), each["place"][1:])

    return {
        "trips": _walk_forward(map(trips_settled_s, histories), trip_lessons, fit_trips),
        "visits": _walk_forward(
            map(visits_settled_s, histories),
            visit_lessons,
            lambda lessons: {"places": fit_scorer(lessons, visits.DEFAULTS)._asdict()},
        ),
        "features": {"places": list(known.WEIGHTS), "spots": list(unseen.WEIGHTS), "visits": list(visits.WEIGHTS)},
    }


def _walk_forward(
    settled_s: Iterable[Floats],
    first_lessons: Callable[[int, int], Iterable[Lesson]],
    fit: Callable[[list[Lesson]], Era],
) -> list[Era]:
    """`settled_s` has, for each device, the instants from which its lessons could no longer change."""
    earliest = earliest_lessons(settled_s)
    counts = Counter(device for _, device in earliest)
    of_device = {device: iter(list(first_lessons(device, count))) for device, count in counts.items()}
    timed = [(instant_s, next(of_device[device])) for instant_s, device in earliest]
    parts = {cut_s: [lesson for instant_s, lesson in timed if instant_s <= cut_s] for cut_s in _cuts_s(earliest)}
    return [{"from_s": cut_s + DAY_S, "n_examples": len(part), **fit(part)} for cut_s, part in parts.items()]
