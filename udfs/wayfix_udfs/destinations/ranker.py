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
# The best guess has the least expected logarithm of the error plus a harmless distance. A known place is hit or
# missed, whereas on the way to a new one every kilometre counts, so a doubtful place does not pull the guess far off.
HARMLESS_IF_KNOWN_M, HARMLESS_IF_NEW_M = 300.0, 10_000.0
WEIGHT_IF_NEW = 24.0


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
        self._spot_features, self._spots, self._spot_radii_m = unseen_spots(
            motion, self.known.points, self.known.shares
        )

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
        to_spots_m = np.hypot(distances(points, self._spots), self._spot_radii_m[:, None])
        if_new = (np.log(to_spots_m + HARMLESS_IF_NEW_M) @ spot_probabilities[..., None])[..., 0]
        if_known = np.log(distances(points, self.known.points) + HARMLESS_IF_KNOWN_M) @ probabilities[:, :-1, None]
        expected = if_known[..., 0] + WEIGHT_IF_NEW * probabilities[:, -1:] * if_new
        somewhere_new = self._spots[stages, if_new[:, n_places:].argmin(axis=1)]
        return Ranking(
            probabilities,
            np.concatenate([self.known.points, somewhere_new[:, None]], axis=1),
            points[stages, expected.argmin(axis=1)],
        )
