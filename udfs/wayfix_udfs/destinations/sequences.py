"""Predictors that see only the order of places: Markov chains and the Lempel-Ziv tree.

Both back off: a longer context's counts decide, and the shorter one's probabilities, worth one count, break the ties.
"""

from collections.abc import Iterable

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.packed import Floats

_LONGEST_CONTEXT = 8


def _backed_off(sequence: Ints, candidates: Ints, followers_by_context: Iterable[Ints]) -> Floats:
    """Contexts come shortest first. What the probabilities lack of 1 belongs to a new place."""
    visits = _tally(sequence, candidates)
    probabilities = visits / (visits.sum() + len(candidates) + 1)  # Witten and Bell's share for novelty
    for counts in followers_by_context:
        probabilities = (counts + probabilities) / (counts.sum() + 1)
    return probabilities


def _tally(places: Ints, candidates: Ints) -> Ints:
    in_order = np.sort(places)
    return in_order.searchsorted(candidates, "right") - in_order.searchsorted(candidates)


def markov(sequence: Ints, candidates: Ints, order: int) -> Floats:
    """The probability of each candidate after the last `order` places. Order 0 is plain frequency."""
    followers, counts = np.arange(len(sequence)), []
    for back in range(1, min(order, len(sequence)) + 1):
        followers = followers[followers >= back]
        followers = followers[sequence[followers - back] == sequence[-back]]
        if not len(followers):
            break
        counts.append(_tally(sequence[followers], candidates))
    return _backed_off(sequence, candidates, counts)


class LempelZiv:
    """The LZ78 tree: the sequence is cut into the shortest phrases not seen before, which the nodes count."""

    def __init__(self) -> None:
        self._followers: dict[tuple[int, ...], dict[int, int]] = {}
        self._phrase: tuple[int, ...] = ()
        self._n_read = 0

    def read(self, sequence: Ints) -> None:
        """Takes in what has been added to the sequence since the last call."""
        for place in sequence[self._n_read :].tolist():
            followers = self._followers.setdefault(self._phrase, {})
            self._phrase = (*self._phrase, place) if place in followers else ()
            followers[place] = followers.get(place, 0) + 1
        self._n_read = len(sequence)

    def predict(self, sequence: Ints, candidates: Ints) -> Floats:
        """Every ending of the sequence that is a phrase counts, since the phrase under way is often empty."""
        self.read(sequence)
        endings = (tuple(sequence[-length:].tolist()) for length in range(1, min(len(sequence), _LONGEST_CONTEXT) + 1))
        counts = (
            np.array([followers.get(place, 0) for place in candidates.tolist()], np.int64)
            for ending in endings
            if (followers := self._followers.get(ending))
        )
        return _backed_off(sequence, candidates, counts)
