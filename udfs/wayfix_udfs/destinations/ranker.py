"""The default predictor: a probability for each known place and for somewhere new, and one best guess."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.destinations.choice import Choice, Scorer
from wayfix_udfs.destinations.known import Options, known_options
from wayfix_udfs.destinations.motion import Motion
from wayfix_udfs.destinations.space import distances, lengths, squared_distances
from wayfix_udfs.destinations.unseen import unseen_spots
from wayfix_udfs.packed import Floats

# A trip that ends this near to a listed place, and no nearer to another, counts as having gone there.
ARRIVAL_RADIUS_M = 300.0
# The best guess has the least expected logarithm of the error plus a harmless distance. A known place is hit or
# missed, whereas on the way to a new one every kilometre counts, so a doubtful place does not pull the guess far off.
HARMLESS_IF_KNOWN_M, HARMLESS_IF_NEW_M = 300.0, 10_000.0
WEIGHT_IF_NEW = 24.0
_TRIPS_AT_ONCE = 16


class Ranking(NamedTuple):
    """By trip and stage. The last option is somewhere new, at its most telling point."""

    probabilities: Floats
    points: Floats
    best_guess: Floats


def in_batches(numbers: Ints) -> list[Ints]:
    """Rising numbers of trips, in groups near enough to each other to remember much the same."""
    return np.split(numbers, np.flatnonzero(np.diff(numbers // _TRIPS_AT_ONCE)) + 1) if len(numbers) else []


class Question:
    """Where the trips of these numbers are going, each asked at every stage of its row of `progress`."""

    def __init__(self, trips: np.ndarray, numbers: Ints, progress: np.ndarray) -> None:
        motion = Motion(trips[numbers], progress)
        self.known: Options = known_options(trips, numbers, motion)
        self._spot_features, self._spots, self._spot_radii_m = unseen_spots(motion, self.known)

    def outcomes(self, destinations: Floats) -> Ints:
        """The option that came true at each stage."""
        apart_m = lengths(self.known.points - destinations[:, None, None])
        return np.where(apart_m.min(axis=-1) <= ARRIVAL_RADIUS_M, apart_m.argmin(axis=-1), apart_m.shape[-1])

    def lessons(self, destinations: Floats) -> Iterator[tuple[list[Choice], list[Choice]]]:
        """For each trip the choices among places, and among spots where it went somewhere new."""
        outcomes, spots = self.outcomes(destinations), lengths(self._spots - destinations[:, None, None]).argmin(-1)
        for trip, is_new in enumerate(outcomes == self.known.points.shape[-2]):
            features = self.known.features[trip][:, self.known.is_option[trip, 0]]
            yield (
                list(map(Choice, features, np.minimum(outcomes[trip], features.shape[1] - 1))),
                list(map(Choice, self._spot_features[trip, is_new], spots[trip, is_new])),
            )

    def answer(self, places: Scorer, spots: Scorer) -> Ranking:
        probabilities = places.probabilities(self.known.features, self.known.is_option)
        spot_probabilities = spots.probabilities(self._spot_features)
        points = np.concatenate([self.known.points, self._spots], axis=-2)
        to_spots_m = squared_distances(points, self._spots)
        to_spots_m += self._spot_radii_m[..., None, :] ** 2
        if_new = _mean_log(np.sqrt(to_spots_m, out=to_spots_m), HARMLESS_IF_NEW_M, spot_probabilities)
        if_known = _mean_log(distances(points, self.known.points), HARMLESS_IF_KNOWN_M, probabilities[..., :-1])
        expected = if_known + WEIGHT_IF_NEW * probabilities[..., -1:] * if_new
        trip, stage = np.arange(points.shape[0])[:, None], np.arange(points.shape[1])
        somewhere_new = self._spots[trip, stage, if_new[..., self.known.points.shape[-2] :].argmin(axis=-1)]
        return Ranking(
            probabilities,
            np.concatenate([self.known.points, somewhere_new[..., None, :]], axis=-2),
            points[trip, stage, expected.argmin(axis=-1)],
        )


def _mean_log(errors_m: Floats, harmless_m: float, probabilities: Floats) -> Floats:
    """Overwrites the errors."""
    errors_m += harmless_m
    return (np.log(errors_m, out=errors_m) @ probabilities[..., None])[..., 0]
