"""The probability of each transport mode: by stated rules, and by a model learned from the workspace's labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.atlas import Atlas, footprints
from wayfix_udfs.mobility.motion import Motion
from wayfix_udfs.mobility.trees import Forest
from wayfix_udfs.packed import Floats

MODES = ("walk", "bike", "bus", "car", "rail")

# The rules: everyday values for each mode in the order above, fitted to no data set.
CRUISING_MPS = np.array([1.4, 4.4, 8.5, 14.0, 24.0])
CRUISING_SPREAD = np.array([0.35, 0.3, 0.3, 0.5, 0.5])  # Of the logarithm.
HALTS_PER_KM = np.array([1.2, 1.0, 1.8, 0.6, 0.4])
STRAIGHTNESS = np.array([0.8, 0.8, 0.75, 0.75, 0.92])
COMMONNESS = np.array([1.0, 1.0, 1.0, 1.5, 0.7])
FASTEST_MEAN_MPS = np.array([4.5, 13.0, 35.0, 70.0, np.inf])
LONGEST_INTERVAL_FOR_HALTS_S = 15.0
BUS_WITHOUT_SEEN_HALTS = 0.4  # Only its halts tell a bus from a car in town, and cars are commoner.

# A device's habits count once it has about this many legs of a mode.
LEGS_TO_SHOW_A_HABIT = 20.0
_LEAST_PROBABILITY = 1e-3
_RULED_BY = ("interval_s", "cruise_p50", "cruise_p85", "mean_speed_mps", "length_m", "halts_per_km", "straightness")


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def by_rules(features: dict[str, Floats]) -> Floats:
    column = dict(zip(_RULED_BY, np.nan_to_num([features[name] for name in _RULED_BY])[..., None], strict=True))
    # Noise lengthens single steps, so the cruising speed is never taken to be far above the mean.
    is_dense = column["interval_s"] <= LONGEST_INTERVAL_FOR_HALTS_S
    # The first and last step of a sparse trip include time at a stay, so its faster steps say more.
    speed_mps = np.clip(
        np.where(is_dense, column["cruise_p50"], column["cruise_p85"]),
        1.2,
        np.maximum(3 * column["mean_speed_mps"], 1.2),
    )
    scores = np.log(COMMONNESS / CRUISING_SPREAD) - (np.log(speed_mps / CRUISING_MPS) / CRUISING_SPREAD) ** 2 / 2
    km = column["length_m"] / 1000
    halts = column["halts_per_km"] * np.log(HALTS_PER_KM) - HALTS_PER_KM  # Poisson, per km.
    scores += halts * np.minimum(km, 3) * is_dense
    scores[:, MODES.index("bus")] += np.log(BUS_WITHOUT_SEEN_HALTS) * ~is_dense[:, 0]
    scores -= np.abs(np.maximum(column["straightness"], 0.6) - STRAIGHTNESS) / 0.15 * np.minimum(km / 3, 1)
    return softmax(scores)


@dataclass
class ModeModel:
    """Boosted trees over the features and the atlas. `modes` are the ones that it has seen."""

    modes: list[int]
    n_labels: int
    features: list[str]
    false_alarms: list[float]  # By mode, the probability that the rules give to it for a tenth of the labelled legs.
    forest: Forest
    atlas: Atlas
    trust: float = 0.5  # The weight of the trees beside the rules.

    def predict(self, features: dict[str, Floats], shares: Floats) -> Floats:
        learned = self.forest.scores(np.column_stack([*(features[name] for name in self.features), shares]))
        ruled = by_rules(features)
        scores = self.trust * learned + (1 - self.trust) * np.log(ruled[:, self.modes] + _LEAST_PROBABILITY)
        # A mode without labels is left to the rules, where they are surer of it than of legs labelled otherwise.
        probabilities = np.maximum(ruled - self.false_alarms, 0) / (1 + 1e-9 - np.array(self.false_alarms))
        probabilities[:, self.modes] = 0
        probabilities[:, self.modes] = softmax(scores) * (1 - probabilities.sum(axis=1, keepdims=True))
        # Trees cannot know what lies beyond their labels, such as that nobody walks at 20 km/h.
        pace_mps = np.nan_to_num(features["mean_speed_mps"] * features["smoothness"])
        probabilities = np.where(pace_mps[:, None] > FASTEST_MEAN_MPS, 0, probabilities) + _LEAST_PROBABILITY * ruled
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"atlas": self.atlas.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "ModeModel":
        base, roots, nodes = stored["forest"]
        forest = Forest(np.array(base, float), np.array(roots, np.int64), np.array(nodes, float).reshape(-1, 5))
        return cls(**stored | {"forest": forest, "atlas": Atlas.from_json(stored["atlas"])})


def classify(motion: Motion, starts: Ints, model: ModeModel | None) -> tuple[Floats, dict[str, Floats]]:
    """Probabilities and features of the stretches that begin at these steps."""
    features = motion.features(starts)
    if model is None:
        return by_rules(features), features
    return model.predict(features, model.atlas.shares(footprints(motion, starts), len(starts))), features


def with_habits(probabilities: Floats) -> Floats:
    """One device's probabilities, reweighted by how often it uses each mode (Saerens et al. 2002)."""
    adjusted = probabilities
    for _ in range(10):
        adjusted = probabilities * (adjusted.sum(axis=0) + LEGS_TO_SHOW_A_HABIT)
        adjusted /= adjusted.sum(axis=1, keepdims=True)
    return adjusted
