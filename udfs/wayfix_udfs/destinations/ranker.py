"""The default predictor: a probability for each known place and for somewhere new, and one best guess."""

from typing import NamedTuple

import numpy as np

from wayfix_udfs.destinations.choice import Choice, Scorer
from wayfix_udfs.destinations.known import Options, known_options
from wayfix_udfs.destinations.motion import Motion
from wayfix_udfs.destinations.space import distances, lengths
from wayfix_udfs.destinations.unseen import unseen_spots
from wayfix_udfs.packed import Floats

# A trip that ends this near to a listed place, and no nearer to another, counts as having gone there.
ARRIVAL_RADIUS_M = 300.0
# The best guess has the least expected logarithm of the error plus this, so a far and unlikely place cannot pull it.
HARMLESS_ERROR_M = 300.0
# Errors on trips to somewhere new count this many times, so that those are not given up for the sake of the rest.
CAUTION = 1.0


class Ranking(NamedTuple):
    """A row for each instant. The last option is somewhere new, at its most telling point."""

    probabilities: Floats
    points: Floats
    best_guess: Floats


class Question:
    """Where the last of these trips is going, asked at each stage of its progress."""

    def __init__(self, trips: np.ndarray, progress: np.ndarray) -> None:
        motion = Motion(trips[-1], progress)
        self.known: Options = known_options(trips, motion)
        self._spot_features, self._spots, self._spot_radii_m = unseen_spots(motion)

    def outcomes(self, destination: Floats) -> np.ndarray:
        """The option that came true at each stage."""
        apart_m = lengths(self.known.points - destination)
        return np.where(apart_m.min(axis=1) <= ARRIVAL_RADIUS_M, apart_m.argmin(axis=1), apart_m.shape[1])

    def lessons(self, destination: Floats) -> tuple[list[Choice], list[Choice]]:
        """The choices among places, and among spots where the trip went somewhere new."""
        outcomes, spots = self.outcomes(destination), lengths(self._spots - destination).argmin(axis=1)
        is_new = outcomes == self.known.points.shape[1]
        return (
            list(map(Choice, self.known.features, outcomes)),
            list(map(Choice, self._spot_features[is_new], spots[is_new])),
        )

    def answer(self, places: Scorer, spots: Scorer) -> Ranking:
        probabilities = places.probabilities(self.known.features)
        spot_probabilities = spots.probabilities(self._spot_features)
        n_places, stages = self.known.points.shape[1], np.arange(len(probabilities))
        points = np.concatenate([self.known.points, self._spots], axis=1)
        radii_m = np.hstack([np.zeros((len(stages), n_places)), self._spot_radii_m])
        losses = np.log(np.hypot(distances(points, points), radii_m[:, None]) + HARMLESS_ERROR_M)
        regrets = np.maximum(losses[..., n_places:] - losses[:, n_places, None, n_places:], 0)
        if_new = ((losses[..., n_places:] + CAUTION * regrets) @ spot_probabilities[..., None])[..., 0]
        expected = (losses[..., :n_places] @ probabilities[:, :-1, None])[..., 0] 
        expected += probabilities[:, -1:] * if_new
        somewhere_new = self._spots[stages, if_new[:, n_places:].argmin(axis=1)]
        return Ranking(
            probabilities,
            np.concatenate([self.known.points, somewhere_new[:, None]], axis=1),
            points[stages, expected.argmin(axis=1)],
        )
