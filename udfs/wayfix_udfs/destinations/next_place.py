"""Which place comes next, when, and for how long."""

import numpy as np

from wayfix_udfs.destinations import timing
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.sequences import LempelZiv, markov
from wayfix_udfs.destinations.visits import REMEMBERED_VISITS, SHORTLIST, Departure
from wayfix_udfs.packed import Floats

METHODS = ("default", "markov", "lempel_ziv")
# While a device stays, the answer is a mean over this many equally likely times of leaving.
N_DEPARTURES = 9
_JOURNEY_SHARES = (np.arange(40) + 0.5) / 40


class Outlook:
    """After the last of these visits. Places are in the order of `options`; what their probabilities lack of 1 is
    the chance of a new one."""

    def __init__(self, visits: np.ndarray, instant_s: float, is_staying: bool = False) -> None:
        self._sequence, self._visits, self._instant_s = visits["place"], visits[-REMEMBERED_VISITS:], instant_s
        self._leaves_s = visits["ended_s"][-1:]
        if is_staying:
            self._rest = timing.rest_of_stay(self._visits, instant_s)
            self._leaves_s = instant_s + self._rest.quantiles((np.arange(N_DEPARTURES) + 0.5) / N_DEPARTURES)
        self._departures = [Departure(self._until(leaves_s), leaves_s) for leaves_s in self._leaves_s]
        self.options = self._departures[len(self._departures) // 2]
        self._by_departure = np.ones((len(self._departures), len(self.options.places)))

    def _until(self, leaves_s: float) -> np.ndarray:
        visits = self._visits.copy()
        visits["ended_s"][-1] = leaves_s
        return visits

    def by_context(self, scorer: Scorer) -> Floats:
        by_place = np.argsort(self.options.places)
        self._by_departure[:] = 0
        for row, departure in zip(self._by_departure, self._departures, strict=True):
            listed = by_place[np.searchsorted(self.options.places[by_place], departure.places[:SHORTLIST])]
            row[listed] = scorer.probabilities(departure.features)[:-1]
        return self._by_departure.mean(axis=0)

    def by_markov(self, order: int) -> Floats:
        return markov(self._visits["place"], self.options.places, order)

    def by_lempel_ziv(self, tree: LempelZiv) -> Floats:
        return tree.predict(self._sequence, self.options.places)

    def times(self, option: int, level: float) -> tuple[Floats, Floats]:
        """The low end, median and high end of the instant of arrival, and of the seconds of the stay there."""
        shares, point = np.array([1 - level, 1, 1 + level]) / 2, self.options.points[option]
        if len(self._leaves_s) == 1:
            journey = timing.journey(self._visits, point, self._instant_s - self._leaves_s[0])
            arrives_s = self._leaves_s[0] + journey.quantiles(shares)
        else:
            leaves_s = self._instant_s + self._rest.quantiles(_JOURNEY_SHARES)
            weights = np.interp(leaves_s, self._leaves_s, self._by_departure[:, option]) + 1e-9
            arrivals_s = leaves_s[:, None] + timing.journey(self._visits, point).quantiles(_JOURNEY_SHARES)
            arrives_s = timing.Durations(arrivals_s.ravel(), weights.repeat(len(_JOURNEY_SHARES))).quantiles(shares)
        return arrives_s, timing.stay(self._visits, point, arrives_s[1]).quantiles(shares)
