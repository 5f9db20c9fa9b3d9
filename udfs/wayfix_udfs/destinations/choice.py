"""A choice among options that differ from case to case: McFadden's conditional logit, with a small network on top.

scikit-learn's classifiers have fixed classes, and cannot start from given weights.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wayfix_udfs.arrays import Bools
from wayfix_udfs.packed import Floats

# Precision of the normal prior around the default weights.
STIFFNESS = 30.0
MAX_NEWTON_STEPS = 25

MIN_CHOICES_FOR_NETWORK = 700
N_HIDDEN = 32
BATCH_SIZE = 96
N_EPOCHS = 12
LEARNING_RATE = 0.012
# Precision of the prior around zero on the network's weights.
NETWORK_STIFFNESS = 20.0
_NEVER = -50.0


class Choice(NamedTuple):
    features: np.ndarray  # (option, feature)
    chosen: int


class Scorer(NamedTuple):
    linear: Floats
    hidden: Floats  # (feature, unit); there are no units until there are enough choices to learn from
    biases: Floats
    output: Floats

    @classmethod
    def plain(cls, weights: Floats) -> "Scorer":
        return cls(weights, np.zeros((len(weights), 0)), np.zeros(0), np.zeros(0))

    @classmethod
    def stored(cls, parts: dict[str, Any]) -> "Scorer":
        return cls(*(np.array(parts[name], float) for name in cls._fields))

    def probabilities(self, features: np.ndarray, is_option: Bools | None = None) -> Floats:
        rows = features.reshape(-1, len(self.linear)).astype(float)
        units = rows @ self.hidden
        units += self.biases
        scores = rows @ self.linear + np.maximum(units, 0, out=units) @ self.output
        return softmax(scores.reshape(features.shape[:-1]), is_option)


def softmax(scores: Floats, is_option: Bools | None = None) -> Floats:
    odds = np.exp(np.maximum(scores - scores.max(axis=-1, keepdims=True), _NEVER))
    if is_option is not None:
        odds *= is_option
    return odds / odds.sum(axis=-1, keepdims=True)


def fit_scorer(choices: Sequence[Choice], defaults: Floats, seed: int = 0) -> Scorer:
    if not choices:
        return Scorer.plain(defaults)
    counts = np.array([len(choice.features) for choice in choices])
    is_option = np.arange(counts.max()) < counts[:, None]
    features = np.zeros((*is_option.shape, len(defaults)), np.float32)
    features[is_option] = np.concatenate([choice.features for choice in choices])
    absence = np.where(is_option, 0, -1e4).astype(np.float32)
    chosen = np.array([choice.chosen for choice in choices])

    scorer = Scorer.plain(_fit_linear(features, absence, chosen, defaults))
    if len(choices) >= MIN_CHOICES_FOR_NETWORK:
        linear_scores = features @ scorer.linear.astype(np.float32) + absence
        centres, scales = features[is_option].mean(axis=0), features[is_option].std(axis=0) + 0.2
        hidden, biases, output = _fit_network((features - centres) / scales, linear_scores, chosen, seed)
        scorer = Scorer(scorer.linear, hidden / scales[:, None], biases - centres / scales @ hidden, output)
    return Scorer(*(part.astype(float).round(4) for part in scorer))


def _fit_linear(features: np.ndarray, absence: np.ndarray, chosen: np.ndarray, defaults: Floats) -> Floats:
    cases, flat = np.arange(len(chosen)), features.reshape(-1, len(defaults))
    observed = features[cases, chosen].sum(axis=0, dtype=float)

    def evaluate(weights: Floats) -> tuple[float, Floats]:
        scores = (flat @ weights.astype(np.float32)).reshape(absence.shape) + absence
        probabilities = softmax(scores)
        surprise = scores.max(axis=1) - scores[cases, chosen] - np.log(probabilities.max(axis=1))
        return surprise.sum(dtype=float) + STIFFNESS / 2 * ((weights - defaults) ** 2).sum(), probabilities

    weights = defaults
    loss, probabilities = evaluate(weights)
    for _ in range(MAX_NEWTON_STEPS):
        means = (probabilities[:, None] @ features)[:, 0]
        gradient = means.sum(axis=0, dtype=float) - observed + STIFFNESS * (weights - defaults)
        spread = ((features - means[:, None]) * np.sqrt(probabilities)[..., None]).reshape(flat.shape)
        step = np.linalg.solve(spread.T @ spread + STIFFNESS * np.eye(len(weights)), gradient)
        if step @ gradient < 1e-3 * len(chosen):
            break
        while (trial := evaluate(weights - step))[0] > loss and np.abs(step).max() > 1e-6:
            step /= 2
        weights, (loss, probabilities) = weights - step, trial
    return weights


def _fit_network(inputs: np.ndarray, linear_scores: np.ndarray, chosen: np.ndarray, seed: int) -> list[np.ndarray]:
    """Adam, on what the linear scores leave unexplained."""
    random, n_features = np.random.default_rng(seed), inputs.shape[2]
    hidden = (random.normal(size=(n_features, N_HIDDEN)) / np.sqrt(n_features)).astype(np.float32)
    biases, output = np.zeros((2, N_HIDDEN), np.float32)
    weights = [hidden, biases, output]
    momenta, energies = ([np.zeros_like(each) for each in weights] for _ in range(2))
    decay = NETWORK_STIFFNESS / len(chosen)
    batches = random.integers(len(chosen), size=(N_EPOCHS * len(chosen) // BATCH_SIZE, BATCH_SIZE))
    for step, cases in enumerate(batches):
        rows = inputs[cases].reshape(-1, n_features)
        units = np.maximum(rows @ hidden + biases, 0)
        errors = softmax(linear_scores[cases] + (units @ output).reshape(BATCH_SIZE, -1))
        errors[np.arange(BATCH_SIZE), chosen[cases]] -= 1
        errors = errors.ravel() / BATCH_SIZE
        slopes = (units > 0) * errors[:, None]
        gradients = [
            rows.T @ slopes * output + decay * hidden,
            slopes.sum(axis=0) * output,
            errors @ units + decay * output,
        ]
        rate = LEARNING_RATE * (1 - step / len(batches)) * (1 - 0.99 ** (step + 1)) ** 0.5
        for values, gradient, momentum, energy in zip(weights, gradients, momenta, energies, strict=True):
            gradient += 1e-9  # keeps idle weights from sinking to subnormal floats, which are slow
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (gradient**2 - energy)
            values -= rate * momentum / (np.sqrt(energy) + 1e-6)
    return weights
