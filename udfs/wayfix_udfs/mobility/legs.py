"""Trips cut into legs. People walk between vehicles (Zheng et al.), so every cut is where walking begins or ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.modes import MODES, ModeModel, classify, with_habits
from wayfix_udfs.mobility.motion import DROPOUT_S, HALTED_MPS, Motion
from wayfix_udfs.mobility.runs import best_states, run_starts
from wayfix_udfs.packed import Floats

FASTEST_WALK_MPS = 2.1
# Seconds of clear walking or riding that it takes to open a piece, and what a second at a halt counts towards walking.
CUT_COST_S = 40.0
HALT_WEIGHT = 0.15
# In units of log probability: a change of mode, and the minutes in which a piece gives one unit's worth of evidence.
CHANGE_COST = 1.0
EVIDENCE_MINUTES = 4.0
FASTEST_TRAIN_MPS = 100.0
FIXES_PER_BATCH = 300_000

REPORTED_FEATURES = (
    "length_m",
    "mean_speed_mps",
    "speed_p95",
    "acceleration_p95",
    "heading_changes_per_km",
    "stops_per_km",
    "velocity_changes_per_km",
)

_best_states = njit(cache=True)(best_states)


class Legs(NamedTuple):
    trip: Ints
    started_s: Floats
    ended_s: Floats
    probabilities: Floats
    features: Floats

    def likeliest(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    def modes(self) -> list[str | None]:
        """None for what only an aircraft can do."""
        speeds_mps = self.features[:, REPORTED_FEATURES.index("mean_speed_mps")]
        pairs = zip(self.likeliest(), speeds_mps, strict=True)
        return [MODES[mode] if speed_mps <= FASTEST_TRAIN_MPS else None for mode, speed_mps in pairs]


def _runs(scores: Floats, trip: Ints, cost: float) -> Ints:
    costs = np.full(len(scores), cost)
    costs[run_starts(trip)] = 0
    return run_starts(trip, _best_states(scores, costs))


def piece_starts(motion: Motion) -> Ints:
    """The steps at which a walking pace begins or ends. A traffic jam makes a piece too."""
    walking = np.where(motion.pace_mps < HALTED_MPS, HALT_WEIGHT, np.clip(FASTEST_WALK_MPS - motion.pace_mps, -2, 1))
    # The first and last step of a sparse trip include time spent at the stay, and say little.
    walking *= np.minimum(motion.elapsed_s, np.where(walking > 0, DROPOUT_S / 2, np.inf))
    return _runs(np.column_stack([walking, np.zeros(len(walking))]), motion.track_number, CUT_COST_S)


def batches(tracks: Sequence[Floats]) -> Iterator[tuple[int, Motion]]:
    """The first track and the motion of each batch, to bound the memory in use."""
    firsts = run_starts(np.cumsum([len(track) for track in tracks]) // FIXES_PER_BATCH)
    for first, after in zip(firsts, [*firsts[1:], len(tracks)], strict=False):
        yield first, Motion(tracks[first:after])


def _legs(motion: Motion, first_trip: int, model: ModeModel | None, starts: Ints) -> Legs:
    probabilities, features = classify(motion, starts, model)
    ended_s = motion.ended_s[np.append(starts[1:], len(motion.origin)) - 1]
    reported = np.column_stack([features[name] for name in REPORTED_FEATURES])
    return Legs(motion.track_number[starts] + first_trip, motion.started_s[starts], ended_s, probabilities, reported)


def find_legs(trips: Sequence[Floats], model: ModeModel | None, is_cut: bool = True) -> Legs:
    """The legs of one device's trips, of which there must be some."""
    parts = []
    for first_trip, motion in batches(trips):
        cuts = piece_starts(motion) if is_cut else motion.track_starts
        legs = _legs(motion, first_trip, model, cuts)
        weights = np.sqrt((legs.ended_s - legs.started_s) / 60 / EVIDENCE_MINUTES)
        kept = _runs(weights[:, None] * np.log(legs.probabilities + 1e-3), legs.trip, CHANGE_COST)
        # A joined leg may be of another mode than its pieces, and so of the same mode as its neighbour.
        while len(kept) < len(cuts) or len(kept := run_starts(legs.trip, legs.likeliest())) < len(cuts):
            cuts = cuts[kept]
            legs = _legs(motion, first_trip, model, cuts)
        parts.append(legs)
    legs = Legs(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    return legs._replace(probabilities=with_habits(legs.probabilities))
