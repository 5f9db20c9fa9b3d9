"""How a batch of tracks moves, step by step, and the features of any stretch of steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.mobility.runs import run_starts
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats
from wayfix_udfs.surface import apart_m


class RateThresholds(NamedTuple):
    heading_change_deg: float
    stop_speed_mps: float
    velocity_change: float


# Zheng et al. (2008) tuned these on fixes two seconds apart.
ZHENG = RateThresholds(19.0, 3.4, 0.26)
SHORTEST_STEP_S = 2.0
PACE_WINDOW_S = 8.0
HALTED_MPS = 0.6
SHORTEST_HALT_S = 6.0
DROPOUT_S = 40.0

_SPEED_EDGES = np.r_[np.arange(7) * 0.3, 2.2, 2.7, 3.3, 4, 5, 6, 7, 8.5, 10, 12, 14, 16, 18, 21, 25, 30, 40, 90]
_ACCELERATION_EDGES = np.array([0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.9, 1.2, 1.6, 2.5, 5])
_TURN_EDGES = np.array([0, 0.25, 0.5, 1, 2, 3, 5, 8, 12, 19, 30, 50, 90, 180])


def thin(track: Floats, interval_s: float = SHORTEST_STEP_S) -> Floats:
    """About one fix per interval at most, keeping both ends, so that fast loggers look alike."""
    kept = run_starts((track[:, TIME] - track[0, TIME]) // interval_s)
    return track[np.append(kept[: max(len(kept) - 1, 1)], len(track) - 1)]


@njit(cache=True)
def _percentiles(values: Floats, weights: Floats, starts: Ints, edges: Floats, percents: Ints) -> Floats:
    """By percent and stretch, read from a histogram whose outer bins take all beyond. NaN without weight."""
    found, counts = np.empty((len(percents), len(starts))), np.empty(len(edges) - 1)
    for stretch, first in enumerate(starts):
        counts[:] = 0
        for step in range(first, starts[stretch + 1] if stretch + 1 < len(starts) else len(values)):
            slot = 0
            for edge in range(1, len(counts)):
                slot += values[step] >= edges[edge]
            counts[slot] += weights[step]
        for row, percent in enumerate(percents):
            wanted = counts.sum() * percent / 100
            found[row, stretch], below = 0.0 if wanted > 0 else np.nan, 0.0
            for slot, count in enumerate(counts):
                filled = min(max((wanted - below) / max(count, 1e-12), 0.0), 1.0)
                found[row, stretch] += filled * (edges[slot + 1] - edges[slot])
                below += count
    return found


class Motion:
    """The steps of several tracks, end to end. Each track must last longer than an instant."""

    def __init__(self, tracks: Sequence[Floats], limits: RateThresholds = ZHENG) -> None:
        self.limits = limits
        tracks = [thin(track) for track in tracks]
        fixes = np.concatenate(tracks)
        sizes = np.array([len(track) for track in tracks])
        ends = np.cumsum(sizes)
        origin = np.delete(np.arange(len(fixes)), ends - 1)
        self.track_number = np.repeat(np.arange(len(tracks)), sizes - 1)
        self.track_starts = run_starts(self.track_number)
        self.fixes, self.origin = fixes, origin
        self.started_s, self.ended_s = fixes[origin, TIME], fixes[origin + 1, TIME]
        self.elapsed_s = self.ended_s - self.started_s
        self.points = earth_centred(fixes[:, LON], fixes[:, LAT])
        self.length_m = apart_m(self.points[:-1], self.points[1:])[origin]
        self.speed_mps = self.length_m / self.elapsed_s

        # Pace is the speed over a window, which is wider for coarser fixes: noise alone gives a step some speed.
        clock_s = np.zeros(len(fixes))
        clock_s[origin + 1] = self.elapsed_s
        clock_s = np.cumsum(clock_s)
        window_s = np.fmax(PACE_WINDOW_S, fixes[origin, RADIUS])
        early = np.maximum(np.searchsorted(clock_s, clock_s[origin] - window_s), (ends - sizes)[self.track_number])
        late = np.searchsorted(clock_s, clock_s[origin + 1] + window_s, "right") - 1
        late = np.minimum(late, ends[self.track_number] - 1)
        straight_mps = self._chord_m(early, late) / (clock_s[late] - clock_s[early])
        self.pace_mps = np.where(self.elapsed_s > DROPOUT_S, self.speed_mps, straight_mps)

        previous = np.arange(len(origin)) - 1
        previous[self.track_starts] = self.track_starts
        between_s = (self.elapsed_s + self.elapsed_s[previous]) / 2
        self.acceleration = (self.speed_mps - self.speed_mps[previous]) / between_s
        self.pace_change = (self.pace_mps - self.pace_mps[previous]) / between_s
        self.jerk = np.abs(self.acceleration - self.acceleration[previous]) / between_s
        least_change_mps = limits.velocity_change * np.maximum(self.speed_mps[previous], 0.1)
        self.is_velocity_change = np.abs(self.speed_mps - self.speed_mps[previous]) > least_change_mps
        vectors = self.points[origin + 1] - self.points[origin]
        products = self.length_m * self.length_m[previous]
        cosines = np.einsum("ij,ij->i", vectors, vectors[previous]) / np.maximum(products, 1e-9)
        self.turn_deg = np.where(products > 1e-9, np.degrees(np.arccos(np.clip(cosines, -1, 1))), 0.0)
        self.turn_deg[self.track_starts] = 0

        is_slow = np.minimum(self.pace_mps, self.speed_mps) < HALTED_MPS
        runs = run_starts(self.track_number, is_slow)
        run_s = np.add.reduceat(self.elapsed_s, runs)
        self.halt_s = np.zeros(len(origin))  # The length of each halt, at its first step.
        self.halt_s[runs] = np.where(is_slow[runs] & (run_s >= SHORTEST_HALT_S), run_s, 0)
        hops = np.union1d(np.flatnonzero(self.halt_s), self.track_starts)
        hop_sizes = np.diff(hops, append=len(origin))
        self.hop_m = np.repeat(np.add.reduceat(self.length_m, hops), hop_sizes)
        self.hop_peak_mps = np.repeat(np.maximum.reduceat(self.pace_mps, hops), hop_sizes)

    def _chord_m(self, fixes_a: Ints, fixes_b: Ints) -> Floats:
        return np.linalg.norm(self.points[fixes_b] - self.points[fixes_a], axis=1)

    def features(self, starts: Ints) -> dict[str, Floats]:
        """A column per feature, for the stretches that begin at these steps and together cover all steps."""
        lasts = np.append(starts[1:], len(self.origin)) - 1

        def total(values: NDArray[np.generic]) -> Floats:
            return np.add.reduceat(values, starts, dtype=np.float64)

        def ratio(above: Floats, below: Floats) -> Floats:
            return np.divide(above, below, out=np.full(len(starts), np.nan), where=below > 0)

        def percentiles(name: str, values: Floats, weights: Floats, edges: Floats, *percents: int) -> dict[str, Floats]:
            columns = _percentiles(values, weights, starts, edges, np.array(percents))
            return {f"{name}_p{percent}": column for percent, column in zip(percents, columns, strict=True)}

        length_m, duration_s = total(self.length_m), total(self.elapsed_s)
        km = length_m / 1000
        is_dropout = self.elapsed_s > DROPOUT_S
        seen_s = np.minimum(self.elapsed_s, DROPOUT_S)
        moving_s = seen_s * (self.pace_mps > HALTED_MPS)
        fast_s = seen_s * (self.pace_mps > self.limits.stop_speed_mps) * ~is_dropout
        halts = total(self.halt_s > 0)
        rising, falling = np.maximum(self.pace_change, 0), np.maximum(-self.pace_change, 0)
        track = self.track_number[starts]
        has_previous = np.append(False, track[1:] == track[:-1])
        before, after = np.arange(len(starts)) - 1, np.arange(1 - len(starts), 1)
        # A slow stretch between two fast ones is more often a queue than a walk.
        neighbours = {
            f"{side}_{name}": np.where(is_there, values[rows], np.nan)
            for side, rows, is_there in (("previous", before, has_previous), ("next", after, has_previous[after]))
            for name, values in (("length_m", length_m), ("speed_mps", length_m / duration_s))
        }
        return neighbours | {
            "length_m": length_m,
            "duration_s": duration_s,
            "mean_speed_mps": length_m / duration_s,
            "heading_changes_per_km": ratio(total(self.turn_deg > self.limits.heading_change_deg), km),
            "stops_per_km": ratio(total(self.speed_mps < self.limits.stop_speed_mps), km),
            "velocity_changes_per_km": ratio(total(self.is_velocity_change), km),
            "straightness": ratio(self._chord_m(self.origin[starts], self.origin[lasts] + 1), length_m),
            "smoothness": ratio(total(self.pace_mps * self.elapsed_s), length_m),
            "interval_s": total(seen_s) / (lasts - starts + 1),
            "dropout_time_share": total(self.elapsed_s * is_dropout) / duration_s,
            "dropout_length_share": ratio(total(self.length_m * is_dropout), length_m),
            "dropout_speed_mps": ratio(total(self.length_m * is_dropout), total(self.elapsed_s * is_dropout)),
            "longest_step_m": np.maximum.reduceat(self.length_m, starts),
            "moving_share": total(moving_s) / total(seen_s),
            "fast_share": total(fast_s) / total(seen_s),
            "halts_per_km": ratio(halts, km),
            "brief_halts_per_km": ratio(total((self.halt_s >= 10) & (self.halt_s < 35)), km),
            "mean_halt_s": ratio(total(self.halt_s), halts),
            "hop_m": ratio(total(self.hop_m * self.length_m), length_m),
            "bus_hop_share": ratio(total(self.length_m * ((self.hop_m > 200) & (self.hop_m < 1000))), length_m),
            "hop_peak_mps": ratio(total(self.hop_peak_mps * self.length_m), length_m),
            "speed_gained_per_km": ratio(total(rising * self.elapsed_s), km),
            "slow_share_of_length": ratio(total(self.length_m * (self.pace_mps < 2.2)), length_m),
            **percentiles("speed", self.speed_mps, seen_s, _SPEED_EDGES, 25, 50, 75, 95),
            **percentiles("pace", self.pace_mps, moving_s, _SPEED_EDGES, 10, 25, 50, 75, 85, 95, 99),
            **percentiles("cruise", self.pace_mps, self.length_m, _SPEED_EDGES, 25, 50, 85),
            **percentiles("acceleration", np.abs(self.acceleration), moving_s, _ACCELERATION_EDGES, 25, 50, 75, 95),
            **percentiles("speeding_up", rising, moving_s * (rising > 0), _ACCELERATION_EDGES, 50, 90, 98),
            **percentiles("braking", falling, moving_s * (falling > 0), _ACCELERATION_EDGES, 50, 90, 98),
            **percentiles("jerk", self.jerk, moving_s, _ACCELERATION_EDGES, 50, 90),
            **percentiles("turn", self.turn_deg, moving_s, _TURN_EDGES, 25, 50, 75, 90),
            **percentiles("fast_turn", self.turn_deg, fast_s, _TURN_EDGES, 50, 90),
        }
