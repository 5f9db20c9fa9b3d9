"""Which place comes next, when, and for how long."""

import numpy as np

from wayfix_udfs.destinations import timing
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.sequences import LempelZiv, markov
from wayfix_udfs.destinations.visits import REMEMBERED_VISITS, SHORTLIST, Departure, departures
from wayfix_udfs.packed import Floats

METHODS = ("default", "markov", "lempel_ziv")
# While a device stays, the answer is a mean over these quantiles of the time of leaving.
_DEPARTURE_SHARES = (np.arange(9) + 0.5) / 9
_FINE_SHARES = (np.arange(40) + 0.5) / 40


class Outlook:
    """After the last of these visits. The options are the other known places, the latest first, which breaks ties.

    What their probabilities lack of 1 is the chance of somewhere else.
    """

    def __init__(
        self, visits: np.ndarray, instant_s: float, is_staying: bool = False, departure: Departure | None = None
    ) -> None:
        """`departure` is the last visit's, where the caller has it already."""
        self._sequence, self._visits, self._instant_s = visits["place"], visits[-REMEMBERED_VISITS:], instant_s
        self._rest = timing.rest_of_stay(self._visits, instant_s) if is_staying else None
        if self._rest:
            self._leaves_s = instant_s + self._rest.quantiles(_DEPARTURE_SHARES)
            left = visits[-1:].repeat(len(self._leaves_s))
            left["ended_s"], left["exit"] = self._leaves_s, 0
        else:
            self._leaves_s, left = visits["ended_s"][-1:], visits[-1:]
        self._departures = (
            [departure] if departure else [*departures(visits, np.full(len(left), len(visits) - 1), left)]
        )
        first = self._departures[0]
        order = np.argsort(-first.last_seen_s)
        self.places, self.points = first.places[order], first.points[order]
        self.n_visits, self.last_seen_s = first.n_visits[order], first.last_seen_s[order]
        self._by_departure = np.ones((len(self._departures), len(order)))

    def by_context(self, scorer: Scorer) -> Floats:
        by_place = np.argsort(self.places)
        self._by_departure[:] = 0
        for row, departure in zip(self._by_departure, self._departures, strict=True):
            listed = by_place[np.searchsorted(self.places[by_place], departure.places[:SHORTLIST])]
            row[listed] = scorer.probabilities(departure.features)[:-1]
        return self._by_departure.mean(axis=0)

    def by_markov(self, order: int) -> Floats:
        return markov(self._visits["place"], self.places, order)

    def by_lempel_ziv(self, tree: LempelZiv) -> Floats:
        return tree.predict(self._sequence, self.places)

    def times(self, option: int, level: float) -> tuple[Floats, Floats]:
        """The low end, median and high end of the instant of arrival, and of the seconds of the stay there."""
        shares, point = np.array([1 - level, 1, 1 + level]) / 2, self.points[option]
        if self._rest:
            leaves_s = self._instant_s + self._rest.quantiles(_FINE_SHARES)
            weights = np.interp(leaves_s, self._leaves_s, self._by_departure[:, option]) + 1e-9
            arrivals_s = leaves_s[:, None] + timing.journey(self._visits, point).quantiles(_FINE_SHARES)
            arrives_s = timing.Durations(arrivals_s.ravel(), weights.repeat(len(_FINE_SHARES))).quantiles(shares)
        else:
            journey = timing.journey(self._visits, point, self._instant_s - self._leaves_s[0])
            arrives_s = self._leaves_s[0] + journey.quantiles(shares)
        return arrives_s, timing.stay(self._visits, point, arrives_s[1]).quantiles(shares)
