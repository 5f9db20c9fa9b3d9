"""Replays a device's history, predicting each trip and visit from those before it. Rows come as SQL takes them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import require_between
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.eras import Eras, TripModel
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.next_place import Outlook
from wayfix_udfs.destinations.predestination import TERMS, Predestination
from wayfix_udfs.destinations.predestination_fit import MIN_EARLIER_TRIPS
from wayfix_udfs.destinations.ranker import ARRIVAL_RADIUS_M, Question
from wayfix_udfs.destinations.sequences import LempelZiv
from wayfix_udfs.destinations.space import lengths
from wayfix_udfs.destinations.trips import BACKTEST_FRACTIONS
from wayfix_udfs.destinations.visits import REMEMBERED_VISITS, merge_repeats
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import geodetic

# A destination is new when no earlier trip ended this near to it.
NEW_BEYOND_M = 500.0
INTERVAL_LEVEL = 0.8


class TripRow(NamedTuple):
    trip: int  # counted from 0
    is_new: bool
    n_fitted_on: int
    method: str
    fraction: float
    lon: float
    lat: float
    probability: float | None
    true_rank: int | None


class VisitRow(NamedTuple):
    left_s: float
    arrived_s: float
    stayed_s: float
    n_earlier: int
    is_new: bool
    n_fitted_on: int
    method: str
    lon: float
    lat: float
    probability: float
    true_rank: int | None
    arrival_s: list[float] | None
    stay_s: list[float] | None


class _Guess(NamedTuple):
    point: Floats
    probability: float | None = None
    true_rank: int | None = None


def _guess(points: Floats, probabilities: Floats, is_true: np.ndarray) -> _Guess:
    """Ties go to the option that is listed first."""
    best, true_rank = probabilities.argmax(), None
    if is_true.any():
        true = np.where(is_true, probabilities, -1).argmax()
        ahead = np.count_nonzero(probabilities > probabilities[true]) + np.count_nonzero(
            probabilities[:true] == probabilities[true]
        )
        true_rank = 1 + int(ahead) if probabilities[true] > 0 else None
    return _Guess(points[best], float(probabilities[best]), true_rank)


def backtest_trips(
    history: History, is_wanted: Sequence[bool], eras: Eras[TripModel], ground: Ground, tries_each_term: bool = False
) -> Iterator[TripRow]:
    left_out = TERMS if tries_each_term else ()
    variants = {"predestination": [], **{f"predestination_without_{term}": [term] for term in left_out}}
    trips, cells = history.trips, Predestination(history.trips, ground)
    destinations, places = np.ascontiguousarray(trips["destination"]), np.ascontiguousarray(trips["destination_place"])
    for number in np.flatnonzero(is_wanted).tolist():
        progress, destination = history.stages["backtest"][number], destinations[number]
        n_fitted_on, model = eras.at(trips["started_s"][number])
        guesses = {"default": _ranked(Question(trips[: number + 1], progress), model, destination)}
        guesses["current_position"] = [
            _Guess(here, None, 1 if lengths(here - destination) <= ARRIVAL_RADIUS_M else None)
            for here in progress["probes"][:, -1]
        ]
        if number:
            guesses["most_frequent"] = [_most_frequent(places[:number], destinations[:number], destination)] * len(
                progress
            )
        if number >= MIN_EARLIER_TRIPS:
            evidence = [cells.evidence(number, stage, model.predestination) for stage in progress]
            true_cell = trips["destination_cell"][number]
            for method, without in variants.items():
                guesses[method] = [
                    _guess(each.points, each.probabilities(without), each.cells == true_cell) for each in evidence
                ]
        is_new = not (lengths(destinations[:number] - destination) <= NEW_BEYOND_M).any()
        listed = [
            (method, fraction, guess)
            for method, each in guesses.items()
            for fraction, guess in zip(BACKTEST_FRACTIONS.tolist(), each, strict=True)
        ]
        positions = np.transpose(geodetic(np.array([guess.point for *_, guess in listed]))).tolist()
        for (method, fraction, guess), (lon, lat) in zip(listed, positions, strict=True):
            yield TripRow(number, is_new, n_fitted_on, method, fraction, lon, lat, guess.probability, guess.true_rank)


def _ranked(question: Question, model: TripModel, destination: Floats) -> list[_Guess]:
    ranking = question.answer(model.places, model.spots)
    options = np.arange(ranking.points.shape[1] - 1)
    return [
        _guess(points[:-1], probabilities[:-1], options == outcome)._replace(point=estimate)
        for probabilities, points, estimate, outcome in zip(*ranking, question.outcomes(destination), strict=True)
    ]


def _most_frequent(places: np.ndarray, destinations: Floats, destination: Floats) -> _Guess:
    counts = np.bincount(places)
    visited = np.flatnonzero(counts)
    centres = np.column_stack([np.bincount(places, axis)[visited] for axis in destinations.T]) / counts[visited, None]
    return _guess(centres, counts[visited] / len(places), lengths(centres - destination) <= ARRIVAL_RADIUS_M)


def backtest_visits(stays: np.ndarray, eras: Eras[Scorer], markov_orders: Sequence[int]) -> Iterator[VisitRow]:
    """At each departure, from the first at which another place is known."""
    for order in markov_orders:
        require_between(1, REMEMBERED_VISITS, markov_orders=order)
    visits, tree = merge_repeats(stays), LempelZiv()
    for number in range(2, len(visits)):
        left_s, following = float(visits["ended_s"][number - 1]), visits[number]
        outlook, (n_fitted_on, scorer) = Outlook(visits[:number], left_s), eras.at(left_s)
        methods = {
            "default": outlook.by_context(scorer),
            "most_frequent": outlook.by_markov(0),
            **{f"markov_{order}": outlook.by_markov(order) for order in markov_orders},
            "lempel_ziv": outlook.by_lempel_ziv(tree),
        }
        is_true = outlook.places == following["place"]
        guesses = [_guess(outlook.points, probabilities, is_true) for probabilities in methods.values()]
        positions = np.transpose(geodetic(np.array([guess.point for guess in guesses]))).tolist()
        times = [each.tolist() for each in outlook.times(is_true.argmax(), INTERVAL_LEVEL)] if is_true.any() else None
        facts = left_s, float(following["started_s"]), float(following["ended_s"] - following["started_s"]), number
        for method, guess, (lon, lat) in zip(methods, guesses, positions, strict=True):
            arrival_s, stay_s = times if times and method == "default" else (None, None)
            answer = lon, lat, guess.probability or 0.0, guess.true_rank
            yield VisitRow(*facts, not is_true.any(), n_fitted_on, method, *answer, arrival_s, stay_s)
