"""Conformal calibration by group: how far the networks' quantiles must move to hold on data they never saw."""

from dataclasses import dataclass

import numpy as np

from wayfix_udfs.errors.fixes import Indices
from wayfix_udfs.folds import N_FOLDS
from wayfix_udfs.packed import Floats

MIN_GROUPS = N_FOLDS
MIN_FIXES = 200
# The fewest that can vouch for a 95% radius.
MIN_INDEPENDENT = 20

# Errors drift slowly, and a whole experiment shares some of them.
MOMENT_S = 300
MAX_MOMENTS_PER_GROUP = 30
FIXES_FOR_FULL_WEIGHT = 30

LEVELS = np.concatenate([np.arange(1, 100) / 100, [0.975, 0.995, 0.998, 0.999, 0.9999]])
SMALLEST_ERROR_M, LARGEST_ERROR_M = 0.1, 2e7


def count_independent(groups: Indices, times: Floats) -> int:
    """The five-minute moments that hold a fix, up to a limit per group."""
    moments = np.unique((times // MOMENT_S).astype(np.int64) << 24 | groups)
    return int(np.minimum(np.bincount(moments & (1 << 24) - 1), MAX_MOMENTS_PER_GROUP).sum())


def is_enough(groups: Indices, times: Floats) -> bool:
    return (
        len(groups) >= MIN_FIXES
        and len(np.unique(groups)) >= MIN_GROUPS
        and count_independent(groups, times) >= MIN_INDEPENDENT
    )


@dataclass(frozen=True)
class Curve:
    """For each level, the score that it takes: spreads above the networks' lower quantile."""

    levels: Floats
    scores: Floats
    n_independent: int

    @classmethod
    def fit(cls, scores: Floats, groups: Indices, times: Floats) -> "Curve":
        """Every group weighs the same, so that one long experiment does not speak for all."""
        n_independent = count_independent(groups, times)
        highest = n_independent / (n_independent + 1)
        levels = np.append(np.sort(LEVELS[highest > LEVELS]), highest)
        order = np.argsort(scores)
        weights = np.cumsum(1 / np.maximum(np.bincount(groups), FIXES_FOR_FULL_WEIGHT)[groups[order]])
        ranks = np.searchsorted(weights, levels / highest * weights[-1]).clip(max=len(scores) - 1)
        # The slight rise keeps the radii of different levels apart when scores are tied.
        return cls(levels, (scores[order[ranks]] + 1e-3 * levels).round(6), n_independent)

    def score(self, level: float | Floats) -> Floats:
        """NaN above the highest level that the data can vouch for."""
        return np.asarray(np.interp(level, self.levels, self.scores, right=np.nan))

    def radius_m(self, lower: Floats, spread: Floats, level: float) -> Floats:
        return np.exp(np.clip(lower + self.score(level) * spread, np.log(SMALLEST_ERROR_M), np.log(LARGEST_ERROR_M)))

    def stretch(self, level: float | Floats) -> Floats:
        """The radius at a level is radius_68 * (radius_95 / radius_68) ** stretch."""
        return (self.score(level) - self.score(0.68)) / (self.score(0.95) - self.score(0.68))
