"""Small quantile networks, one per fold, for the logarithm of the error. A prediction is their mean.

scikit-learn's networks have no quantile loss. Its quantile boosting gave wider radii on held-out experiments, and
takes longer to fit and to import than a whole build may.
"""

from dataclasses import dataclass

import numpy as np

from wayfix_udfs.errors.evidence import Evidence
from wayfix_udfs.errors.features import ABSENT, FEATURES, ROW
from wayfix_udfs.errors.fixes import Indices
from wayfix_udfs.packed import Floats

QUANTILES = np.array([0.68, 0.95], np.float32)
FLAGGED_WHEN_ABSENT = [ROW[name] for name in ("gap_before", "gap_after", "radius", "tower_1")]

N_HIDDEN = 24
N_STEPS = 1800
BATCH_SIZE = 256
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.006
# Rounds off the corner of the quantile loss, in natural-log units. Calibration removes the bias that this brings.
SMOOTHING = 0.5
# In codes: keeps a feature that hardly varied in the lab from dominating in a case.
SMALLEST_SCALE = 4
MIN_SPREAD = 0.25
ROWS_IN_CACHE = 2048


def count_inputs(n_sources: int) -> int:
    return len(FEATURES) + len(FLAGGED_WHEN_ABSENT) + n_sources + 1


@dataclass(frozen=True)
class Networks:
    centres: Floats
    scales: Floats
    # (member, input, hidden unit); the last input is always 1.
    hidden_weights: Floats
    # (member, hidden unit, quantile) and (member, 1, quantile)
    output_weights: Floats
    output_biases: Floats

    def inputs(self, evidence: Evidence) -> Floats:
        """A row per input. An absent feature stands at its centre."""
        n_sources = self.hidden_weights.shape[1] - count_inputs(0)
        is_present = evidence.codes != ABSENT
        inputs = np.ones((count_inputs(n_sources), len(evidence.sources)))
        features = inputs[: len(FEATURES)]
        np.subtract(evidence.codes, self.centres[:, None], out=features)
        features *= is_present
        features *= 1 / self.scales[:, None]
        inputs[len(FEATURES) : -n_sources - 1] = ~is_present[FLAGGED_WHEN_ABSENT]
        inputs[-n_sources - 1 : -1] = evidence.sources == np.arange(1, n_sources + 1)[:, None]
        return inputs

    def predict(self, evidence: Evidence, members: slice = slice(None)) -> tuple[Floats, Floats]:
        """The lower quantile of the log error, and how far the upper one lies above it."""
        hidden_weights = np.hstack(list(self.hidden_weights[members]))
        output_weights = np.vstack(list(self.output_weights[members])) / len(self.output_weights[members])
        quantiles = np.empty((len(evidence.sources), len(QUANTILES)))
        for start in range(0, len(quantiles), ROWS_IN_CACHE):
            rows = slice(start, start + ROWS_IN_CACHE)
            hidden = self.inputs(evidence.take(rows)).T @ hidden_weights
            quantiles[rows] = np.maximum(hidden, 0, out=hidden) @ output_weights
        lower, upper = (quantiles + self.output_biases[members].mean(axis=0)).T
        return lower, np.maximum(upper - lower, MIN_SPREAD)

    def predict_held_out(self, evidence: Evidence, folds: Indices) -> tuple[Floats, Floats]:
        lower, spread = np.empty((2, len(folds)))
        for fold in range(len(self.hidden_weights)):
            rows = np.flatnonzero(folds == fold)
            lower[rows], spread[rows] = self.predict(evidence.take(rows), slice(fold, fold + 1))
        return lower, spread


def train_networks(evidence: Evidence, log_errors: Floats, folds: Indices, n_sources: int, seed: int) -> Networks:
    """Member k never sees the errors of fold k. All members take their Adam steps together."""
    random = np.random.default_rng(seed)
    pools = [np.flatnonzero(folds != fold) for fold in range(folds.max() + 1)]
    present = [row[row != ABSENT] if row.any() else np.zeros(1) for row in evidence.codes]
    n_inputs = count_inputs(n_sources)
    weights = [
        (random.normal(size=(len(pools), n_inputs, N_HIDDEN)) / np.sqrt(n_inputs)).astype(np.float32),
        (random.normal(size=(len(pools), N_HIDDEN, len(QUANTILES))) * 0.05).astype(np.float32),
        np.array([[np.quantile(log_errors[pool], QUANTILES)] for pool in pools], np.float32),
    ]
    centres = np.array([row.mean() for row in present])
    scales = np.array([max(row.std(), SMALLEST_SCALE) for row in present])
    inputs = np.ascontiguousarray(Networks(centres, scales, *weights).inputs(evidence).T, np.float32)
    targets = log_errors.astype(np.float32)[:, None]
    batches = np.stack([random.choice(pool, (N_STEPS, BATCH_SIZE)) for pool in pools], axis=1)

    momenta, energies = [np.zeros_like(each) for each in weights], [np.zeros_like(each) for each in weights]
    for step, rows in enumerate(batches):
        rate = LEARNING_RATE * (1 - step / N_STEPS) * (1 - 0.99 ** (step + 1)) ** 0.5
        gradients = _gradients(inputs.take(rows, axis=0), targets[rows], *weights)
        for values, gradient, momentum, energy in zip(weights, gradients, momenta, energies, strict=True):
            # The tiny terms keep idle weights from sinking to subnormal floats, which are a hundred times slower.
            gradient += 1e-9
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            values -= rate * momentum / (np.sqrt(energy) + 1e-6)
    return Networks(centres.round(3), scales.round(3), *(each.astype(float).round(5) for each in weights))


def _gradients(
    inputs: np.ndarray, targets: np.ndarray, hidden_weights: np.ndarray, output_weights: np.ndarray, biases: np.ndarray
) -> list[np.ndarray]:
    hidden = np.maximum(inputs @ hidden_weights, 0)
    is_above = 0.5 + 0.5 * np.tanh((hidden @ output_weights + biases - targets) / SMOOTHING)
    slope = (is_above - QUANTILES) / (np.sqrt(QUANTILES * (1 - QUANTILES)) * BATCH_SIZE)
    hidden_slope = slope @ np.ascontiguousarray(output_weights.mT)
    hidden_slope *= hidden > 0
    return [
        inputs.mT @ hidden_slope + WEIGHT_DECAY * hidden_weights,
        hidden.mT @ slope + WEIGHT_DECAY * output_weights,
        slope.sum(axis=1, keepdims=True),
    ]
