"""Learns the mode model from labelled periods, and scores it on people or days that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.folds import N_FOLDS, deal_folds
from wayfix_udfs.mobility.atlas import Atlas, Footprints, footprints
from wayfix_udfs.mobility.episodes import Episodes
from wayfix_udfs.mobility.legs import batches, piece_starts
from wayfix_udfs.mobility.modes import MODES, ModeModel, by_rules, with_habits
from wayfix_udfs.mobility.motion import Motion, thin
from wayfix_udfs.mobility.runs import run_starts
from wayfix_udfs.mobility.trees import fit_forest
from wayfix_udfs.packed import TIME, Floats

FEWEST_FIXES = 10
FEWEST_LABELS_OF_A_MODE = 2
FEWEST_SUBJECTS_TO_HOLD_OUT = 3
# Every third labelled leg is also shown as a phone would have sampled it.
SPARSE_INTERVALS_S = (15, 60, 180)
LEAST_LABELLED_SHARE = 0.7
# Boosting rounds grow with the examples. The models that only give scores make do with fewer.
FEWEST_ROUNDS, MOST_ROUNDS, MOST_ROUNDS_FOR_SCORES = 20, 120, 50
EXAMPLES_PER_ROUND = 100
# Trees that know few people do worse on strangers than the rules, so held-out data sets their weight. Other days
# of the same people flatter them. The first of equals wins.
TRUSTS = {"subject": (0.5, 0.3, 0.7, 0.85), "day": (0.5, 0.65)}

LABELLED, SPARSE, PIECE = range(3)


@dataclass
class Examples:
    """Stretches of one device with a known mode: labelled legs, thinned copies, and pieces as legs.py cuts them."""

    subject: str
    device: str
    kinds: Ints
    modes: Ints
    days: Ints
    features: dict[str, Floats]
    layers: Footprints


def _examples(subject: str, device: str, motion: Motion, starts: Ints, modes: Ints, kind: int) -> Examples:
    is_kept = modes >= 0
    row = np.cumsum(is_kept) - 1
    layers = [(row[owners[is_kept[owners]]], cubes[is_kept[owners]]) for owners, cubes in footprints(motion, starts)]
    features = {name: values[is_kept] for name, values in motion.features(starts).items()}
    days = (motion.started_s[starts[is_kept]] // 86400).astype(np.int64)
    return Examples(subject, device, np.full(len(days), kind), modes[is_kept], days, features, layers)


def examples_of(subject: str, device: str, found: Episodes, labels: Floats) -> Iterator[Examples]:
    """`labels` has a row of start, end and index into MODES for each period."""
    times = np.ascontiguousarray(found.track[:, TIME])
    legs, modes = [], []
    for started_s, ended_s, mode in labels:
        fixes = found.track[np.searchsorted(times, started_s) : np.searchsorted(times, ended_s, "right")]
        if len(fixes) >= FEWEST_FIXES and fixes[-1, TIME] > fixes[0, TIME]:
            legs.append(fixes)
            modes.append(int(mode))
    if not legs:
        return
    sparse = [thin(leg, SPARSE_INTERVALS_S[number % 3]) for number, leg in enumerate(legs[::3])]
    for kind, tracks, known in (LABELLED, legs, modes), (SPARSE, sparse, modes[::3]):
        for first, motion in batches(tracks):
            starts = motion.track_starts
            yield _examples(subject, device, motion, starts, np.array(known[first : first + len(starts)]), kind)

    labels = labels[np.argsort(labels[:, 0], kind="stable")]

    def mode_at(times_s: Floats) -> Ints:
        latest = labels[np.maximum(np.searchsorted(labels[:, 0], times_s, "right") - 1, 0)]
        return np.where((latest[:, 0] <= times_s) & (times_s < latest[:, 1]), latest[:, 2], -1).astype(np.int64)

    trips = [found.track[first : last + 1] for first, last in found.trips if (mode_at(times[first:last]) >= 0).any()]
    for _, motion in batches(trips):
        starts = piece_starts(motion)
        seconds = np.add.reduceat(np.eye(len(MODES) + 1)[mode_at(motion.started_s)] * motion.elapsed_s[:, None], starts)
        is_clear = seconds[:, :-1].max(axis=1) >= LEAST_LABELLED_SHARE * seconds.sum(axis=1)
        yield _examples(subject, device, motion, starts, np.where(is_clear, seconds.argmax(axis=1), -1), PIECE)


class Trainer:
    def __init__(self, parts: list[Examples]) -> None:
        sizes = [len(part.modes) for part in parts]
        self.kinds, self.modes, days = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("kinds", "modes", "days")
        )
        self.features = {name: np.concatenate([part.features[name] for part in parts]) for name in parts[0].features}
        offsets = np.cumsum([0, *sizes[:-1]])
        self.layers = [
            (
                np.concatenate([owners + offset for (owners, _), offset in zip(layer, offsets, strict=True)]),
                np.concatenate([cubes for _, cubes in layer]),
            )
            for layer in zip(*(part.layers for part in parts), strict=True)
        ]
        self.devices = np.repeat(np.unique([part.device for part in parts], return_inverse=True)[1], sizes)
        subjects = np.repeat(np.unique([part.subject for part in parts], return_inverse=True)[1], sizes)
        self.held_out_by = "subject" if subjects.max() + 1 >= FEWEST_SUBJECTS_TO_HOLD_OUT else "day"
        self.groups = subjects if self.held_out_by == "subject" else np.unique(days, return_inverse=True)[1]

    def _atlas(self, is_used: NDArray[np.bool_]) -> Atlas:
        return Atlas.of(self.layers, self.modes, self.groups, is_used & (self.kinds == LABELLED))

    def _shares(self, atlas: Atlas, rows: NDArray[np.bool_]) -> Floats:
        layers = [(owners[rows[owners]], cubes[rows[owners]]) for owners, cubes in self.layers]
        return atlas.shares(layers, len(rows))[rows]

    def _features(self, rows: NDArray[np.bool_]) -> dict[str, Floats]:
        return {name: values[rows] for name, values in self.features.items()}

    def fit(self, is_used: NDArray[np.bool_], most_rounds: int = MOST_ROUNDS) -> ModeModel | None:
        n_labels = np.bincount(self.modes[is_used & (self.kinds == LABELLED)], minlength=len(MODES))
        seen = np.flatnonzero(n_labels >= FEWEST_LABELS_OF_A_MODE)
        if len(seen) < 2:
            return None
        is_used = is_used & np.isin(self.modes, seen)
        atlas = self._atlas(is_used)
        # An example must not find its own group in the atlas, or the trees would trust it blindly.
        shares = np.zeros((len(is_used), len(self.layers) * len(MODES)))
        inner_folds = deal_folds(self.groups, 7)
        for fold in np.unique(inner_folds[is_used]):
            rows = is_used & (inner_folds == fold)
            shares[rows] = self._shares(self._atlas(is_used & ~rows), rows)

        features, modes = self._features(is_used), self.modes[is_used]
        # No one person's many legs speak for a whole mode.
        cell = self.groups[is_used] * len(MODES) + modes
        weights = 1 / np.sqrt(np.bincount(cell)[cell] + 20)
        # A long piece matters more than a short one.
        weights *= np.where(self.kinds[is_used] == PIECE, np.sqrt(np.minimum(features["duration_s"], 3600) / 200), 1)
        weights /= np.sqrt(np.bincount(modes, weights))[modes]
        n_rounds = int(np.clip(len(modes) // EXAMPLES_PER_ROUND, FEWEST_ROUNDS, most_rounds))
        inputs = np.column_stack([*features.values(), shares[is_used]])
        forest = fit_forest(inputs, modes, weights / weights.mean(), n_rounds)
        false_alarms = np.quantile(by_rules(features)[self.kinds[is_used] == LABELLED], 0.9, axis=0).tolist()
        return ModeModel(seen.tolist(), int(n_labels[seen].sum()), list(features), false_alarms, forest, atlas)

    def scores(self) -> dict[str, Any]:
        """Of whole labelled legs, each predicted by a model that saw nothing of its subject or day."""
        folds = deal_folds(self.groups, N_FOLDS)
        learned = {trust: np.zeros((len(folds), len(MODES))) for trust in TRUSTS[self.held_out_by]}
        is_scored = np.zeros(len(folds), bool)
        for fold in np.unique(folds):
            if model := self.fit(folds != fold, MOST_ROUNDS_FOR_SCORES):
                rows = (folds == fold) & (self.kinds == LABELLED)
                inputs = self._features(rows), self._shares(model.atlas, rows)
                for trust, probabilities in learned.items():
                    probabilities[rows] = replace(model, trust=trust).predict(*inputs)
                is_scored |= rows
        if not is_scored.any():
            return {"held_out_by": self.held_out_by, "n_legs": 0}
        order = np.flatnonzero(is_scored)[np.argsort(self.devices[is_scored], kind="stable")]

        def confusion(probabilities: Floats) -> Ints:
            by_device = np.split(probabilities[order], run_starts(self.devices[order])[1:])
            guesses = np.concatenate([with_habits(each) for each in by_device]).argmax(axis=1)
            return np.bincount(self.modes[order] * len(MODES) + guesses, minlength=len(MODES) ** 2).reshape(
                -1, len(MODES)
            )

        trust = max(learned, key=lambda each: np.trace(confusion(learned[each])))
        matrix = confusion(learned[trust])
        return {
            "trust": trust,
            "held_out_by": self.held_out_by,
            "n_legs": len(order),
            "accuracy": np.trace(matrix) / len(order),
            "accuracy_of_rules": np.trace(confusion(by_rules(self.features))) / len(order),
            "modes": MODES,
            "confusion": matrix,
        }
