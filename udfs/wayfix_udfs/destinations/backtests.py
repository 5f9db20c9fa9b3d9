"""Replays a device's history, predicting each trip and visit from those before it. Rows come as SQL takes them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import require_between
from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.eras import Eras, TripModel
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.next_place import Outlook
from wayfix_udfs.destinations.places import nearest_earlier
from wayfix_udfs.destinations.predestination import TERMS, Predestination
from wayfix_udfs.destinations.predestination_fit import MIN_EARLIER_TRIPS
from wayfix_udfs.destinations.ranker import ARRIVAL_RADIUS_M, Question, in_batches
from wayfix_udfs.destinations.sequences import LempelZiv
from wayfix_udfs.destinations.space import lengths
from wayfix_udfs.destinations.trips import BACKTEST_FRACTIONS
from wayfix_udfs.destinations.visits import REMEMBERED_VISITS, each_departure, merge_repeats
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


def _true_rank(probabilities: Floats, true_options: Ints) -> int | None:
    """Of the likeliest true option. Ties go to the option that is listed first."""
    if not len(true_options):
        return None
    true = true_options[probabilities[true_options].argmax()]
    chance = probabilities[true]
    ahead = np.count_nonzero(probabilities[:true] >= chance) + np.count_nonzero(probabilities[true:] > chance)
    return 1 + int(ahead) if chance > 0 else None


def _guess(points: Floats, probabilities: Floats, true_options: Ints) -> _Guess:
    best = probabilities.argmax()
    return _Guess(points[best].copy(), float(probabilities[best]), _true_rank(probabilities, true_options))


def _positions(guesses: Sequence[_Guess]) -> list[list[float]]:
    return np.transpose(geodetic(np.reshape([guess.point for guess in guesses], (-1, 3)))).tolist()


def backtest_trips(
    history: History, is_wanted: Sequence[bool], eras: Eras[TripModel], ground: Ground, tries_each_term: bool = False
) -> Iterator[TripRow]:
    left_out = TERMS if tries_each_term else ()
    variants = {"predestination": [], **{f"predestination_without_{term}": [term] for term in left_out}}
    trips, cells, arrivals = history.trips, Predestination(history.trips, ground), _Arrivals(history.trips)
    wanted = np.flatnonzero(is_wanted)
    earlier = nearest_earlier(trips["destination"], wanted, np.arange(len(trips)), NEW_BEYOND_M)
    is_new = dict(zip(wanted.tolist(), (earlier < 0).tolist(), strict=True))
    era_of_wanted = eras.numbers_at(trips["started_s"][wanted])
    for numbers in (batch for era in np.unique(era_of_wanted) for batch in in_batches(wanted[era_of_wanted == era])):
        n_fitted_on, model = eras.at(trips["started_s"][numbers[0]])
        destinations, progress = trips["destination"][numbers], history.stages["backtest"][numbers]
        ranked = _ranked(Question(trips, numbers, progress), model, destinations)
        here = progress["probes"][:, :, -1]
        is_there = (lengths(here - destinations[:, None]) <= ARRIVAL_RADIUS_M).tolist()
        listed = []
        for row, number in enumerate(numbers.tolist()):
            guesses = {"default": ranked[row]}
            guesses["current_position"] = [
                _Guess(point, None, 1 if is_true else None)
                for point, is_true in zip(here[row], is_there[row], strict=True)
            ]
            if number:
                guesses["most_frequent"] = [arrivals.most_frequent(number)] * len(BACKTEST_FRACTIONS)
            if number >= MIN_EARLIER_TRIPS:
                evidence = [cells.evidence(number, stage, model.predestination) for stage in progress[row]]
                true_cells = [(each.cells == trips["destination_cell"][number]).nonzero()[0] for each in evidence]
                for method, without in variants.items():
                    guesses[method] = [
                        _guess(each.points, each.probabilities(without), true)
                        for each, true in zip(evidence, true_cells, strict=True)
                    ]
            facts = number, is_new[number], n_fitted_on
            listed += [
                ((*facts, method, fraction), guess)
                for method, each in guesses.items()
                for fraction, guess in zip(BACKTEST_FRACTIONS.tolist(), each, strict=True)
            ]
        for (key, guess), (lon, lat) in zip(listed, _positions([guess for _, guess in listed]), strict=True):
            yield TripRow(*key, lon, lat, guess.probability, guess.true_rank)


def _ranked(question: Question, model: TripModel, destinations: Floats) -> list[list[_Guess]]:
    ranking, outcomes = question.answer(model.places, model.spots), question.outcomes(destinations)
    of_places = ranking.probabilities[..., :-1]
    is_true = np.arange(of_places.shape[-1]) == outcomes[..., None]
    return [
        [
            _Guess(estimate, float(probabilities.max()), _true_rank(probabilities, is_outcome.nonzero()[0]))
            for estimate, probabilities, is_outcome in zip(*of_trip, strict=True)
        ]
        for of_trip in zip(ranking.best_guess, of_places, is_true, strict=True)
    ]


class _Arrivals:
    """Running totals by place. Trips are asked about in order, and only those before the one in question are read."""

    def __init__(self, trips: np.ndarray) -> None:
        self._destinations = np.ascontiguousarray(trips["destination"])
        places, self._places = np.unique(trips["destination_place"], return_inverse=True)
        self._counts, self._n_read = np.zeros(len(places)), 0
        self._sums, self._centres = np.zeros((2, len(places), 3))

    def most_frequent(self, trip: int) -> _Guess:
        for place, point in zip(self._places[self._n_read : trip], self._destinations[self._n_read :], strict=False):
            self._counts[place] += 1
            self._sums[place] += point
            self._centres[place] = self._sums[place] / self._counts[place]
        self._n_read = trip
        is_true = lengths(self._centres - self._destinations[trip]) <= ARRIVAL_RADIUS_M
        return _guess(self._centres, self._counts / trip, is_true.nonzero()[0])


def backtest_visits(stays: np.ndarray, eras: Eras[Scorer], markov_orders: Sequence[int]) -> Iterator[VisitRow]:
    """At each departure, from the first at which another place is known."""
    for order in markov_orders:
        require_between(1, REMEMBERED_VISITS, markov_orders=order)
    visits, tree, listed = merge_repeats(stays), LempelZiv(), []
    for number, departure in islice(enumerate(each_departure(visits[:-1]), 1), 1, None):
        left_s, following = float(visits["ended_s"][number - 1]), visits[number]
        outlook, (n_fitted_on, scorer) = Outlook(visits[:number], left_s, departure=departure), eras.at(left_s)
        methods = {
            "default": outlook.by_context(scorer),
            "most_frequent": outlook.by_markov(0),
            **{f"markov_{order}": outlook.by_markov(order) for order in markov_orders},
            "lempel_ziv": outlook.by_lempel_ziv(tree),
        }
        true = (outlook.places == following["place"]).nonzero()[0]
        times = [each.tolist() for each in outlook.times(true[0], INTERVAL_LEVEL)] if len(true) else None
        arrived_s, stayed_s = float(following["started_s"]), float(following["ended_s"] - following["started_s"])
        for method, probabilities in methods.items():
            key = left_s, arrived_s, stayed_s, number, not len(true), n_fitted_on, method
            arrival_s, stay_s = times if times and method == "default" else (None, None)
            listed.append((key, _guess(outlook.points, probabilities, true), arrival_s, stay_s))
    positions = _positions([guess for _, guess, _, _ in listed])
    for (key, guess, arrival_s, stay_s), (lon, lat) in zip(listed, positions, strict=True):
        yield VisitRow(*key, lon, lat, guess.probability or 0.0, guess.true_rank, arrival_s, stay_s)
