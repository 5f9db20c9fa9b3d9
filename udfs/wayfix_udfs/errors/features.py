"""What a case knows about each fix, as one byte per feature.

Every feature is a quantity on one logarithmic scale, and fitting and predicting both come through here. Only fixes
within REACH_S count, and window sums are whole numbers, so a fix gets the same bytes however its track was cut up.
Absolute place and time are left out: they would not carry over to a case.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.earth import earth_centred
from wayfix_udfs.errors.fixes import Fixes, Indices
from wayfix_udfs.errors.towers import Towers
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats

Codes = NDArray[np.uint8]
Features = Iterator[tuple[str, Codes]]
# Seconds and the vector in metres to another fix.
Leg = tuple[Floats, Floats]

ABSENT = 0
N_CODES = 128
CODES_PER_DECADE = 20
SMALLEST_VALUE = 0.1

NEIGHBOUR_S = 1800
STRETCHES_S = (15, 90, 600)
WINDOWS_S = (*STRETCHES_S, 3600)
# A window holds fixes whose own features look at their neighbours.
REACH_S = NEIGHBOUR_S + max(WINDOWS_S) + 1

MOTION = (
    *(f"{name}_{side}" for name in ("gap", "step", "speed") for side in ("before", "after")),
    *("interval", "speed", "off_line", "off_line_of_three"),
    *("repeated_since", "repeated_until", "step_into_repeats", "step_out_of_repeats", "off_line_of_repeats"),
    *(f"{name}_within_{seconds}_s" for name in ("fixes", "progress", "bend") for seconds in STRETCHES_S),
    *(f"{name}_within_{seconds}_s" for name in ("gap", "speed", "off_line", "acceleration") for seconds in WINDOWS_S),
)
CLAIM = ("radius", "radius_before", "radius_after", *(f"radius_within_{seconds}_s" for seconds in WINDOWS_S))
TOWERS = ("tower_1", "tower_2", "tower_3")
FEATURES = (*MOTION, *CLAIM, *TOWERS)
ROW = {name: row for row, name in enumerate(FEATURES)}


def describe(fixes: Fixes, wanted: Indices, towers: Towers | None) -> Codes:
    """A row per feature and a column per wanted fix. The other fixes only serve as neighbours."""
    around = _Surroundings(fixes, wanted)
    codes = np.zeros((len(FEATURES), len(wanted)), np.uint8)
    for features in (_steps(around), _stretches(around), _repeats(around), _claims(around)):
        for name, values in features:
            codes[ROW[name]] = values
    if towers is not None:
        codes[ROW[TOWERS[0]] :] = encode(towers.nearest(*fixes.track[wanted][:, [LON, LAT, TIME]].T)[0].T)
    return codes


def encode(values: NDArray) -> Codes:
    """0 to 200,000 in steps of 12%, as 1 to 127. NaN is ABSENT."""
    scaled = np.log10(values + SMALLEST_VALUE)
    scaled *= CODES_PER_DECADE
    scaled += CODES_PER_DECADE + 1.5
    return np.fmax(np.minimum(scaled, N_CODES - 1), ABSENT).astype(np.uint8)


class _Surroundings:
    def __init__(self, fixes: Fixes, wanted: Indices) -> None:
        track = fixes.track
        self.wanted = wanted
        self.radius = encode(np.where(track[:, RADIUS] > 0, track[:, RADIUS], np.nan))
        self.position = np.ascontiguousarray(earth_centred(track[:, LON], track[:, LAT]).T)
        gap_ms = np.diff(np.rint(track[:, TIME] * 1000).astype(np.int64))
        gap_ms = np.where(np.diff(fixes.devices) != 0, REACH_S * 1000, np.minimum(gap_ms, REACH_S * 1000))
        if (gap_ms < 0).any():
            raise ValueError("track must be in time order")
        # One clock for all devices, on which no fix reaches another device's.
        self.clock_ms = np.concatenate([[0], np.cumsum(gap_ms)])
        self.wanted_ms, self.wanted_position = self.clock_ms[wanted], self.position.take(wanted, axis=1)
        self.windows = {
            seconds: (
                np.searchsorted(self.clock_ms, self.wanted_ms - seconds * 1000, "left"),
                np.searchsorted(self.clock_ms, self.wanted_ms + seconds * 1000, "right"),
            )
            for seconds in WINDOWS_S
        }
        # Step i leads to fix i, and the last one leads on from the last fix.
        self.gap_s = np.full(len(track) + 1, np.nan)
        self.gap_s[1:-1] = np.where(gap_ms <= NEIGHBOUR_S * 1000, gap_ms / 1000, np.nan)
        self.step = np.zeros((3, len(track) + 1))
        self.step[:, 1:-1] = np.diff(self.position)
        self.step += 0 * self.gap_s
        self.step_m = _length(self.step)

    def towards(self, other: Indices) -> Leg:
        """From each wanted fix to another; NaN where that is no neighbour."""
        seconds = np.abs(self.clock_ms.take(other, mode="clip") - self.wanted_ms) / 1000
        seconds[(seconds > NEIGHBOUR_S) | (other < 0) | (other >= len(self.clock_ms))] = np.nan
        vector = self.position.take(other, axis=1, mode="clip")
        vector -= self.wanted_position
        vector += 0 * seconds
        return seconds, vector

    def window_means(self, name: str, codes: Codes) -> Features:
        """Geometric means of the values that are present."""
        totals = np.concatenate([[0], np.cumsum(codes, dtype=np.int64)])
        counts = np.concatenate([[0], np.cumsum(codes != ABSENT)])
        for seconds, (start, end) in self.windows.items():
            mean = (totals[end] - totals[start]) / np.maximum(counts[end] - counts[start], 1)
            yield f"{name}_within_{seconds}_s", np.rint(mean).astype(np.uint8)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2)


def _speed_mps(metres: Floats, seconds: Floats) -> Floats:
    return metres / np.maximum(seconds, 0.5)


def _off_line_m(before: Leg, after: Leg) -> Floats:
    """How far a fix lies from where steady travel between two others would put it."""
    share = (before[0] + 1e-3) / (before[0] + after[0] + 2e-3)
    return _length(before[1] + (after[1] - before[1]) * share)


def _steps(around: _Surroundings) -> Features:
    wanted, gap_s = around.wanted, around.gap_s
    speed_mps = _speed_mps(around.step_m, gap_s)
    for name, codes in (("gap", encode(gap_s)), ("step", encode(around.step_m)), ("speed", encode(speed_mps))):
        yield f"{name}_before", codes[wanted]
        yield f"{name}_after", codes[wanted + 1]
        if name != "step":
            yield from around.window_means(name, codes[:-1])
    yield "interval", encode(np.fmin(np.fmin(gap_s[wanted], gap_s[wanted + 1]), NEIGHBOUR_S))
    yield "speed", encode(np.fmin(speed_mps[wanted], speed_mps[wanted + 1]))
    off_line = encode(_off_line_m((gap_s[:-1], -around.step[:, :-1]), (gap_s[1:], around.step[:, 1:])))
    yield "off_line", off_line[wanted]
    yield from around.window_means("off_line", off_line)
    velocity_change_mps = _length(np.diff(around.step / np.maximum(gap_s, 0.5)))
    yield from around.window_means("acceleration", encode(10 * velocity_change_mps / (gap_s[:-1] + gap_s[1:] + 0.5)))
    yield "off_line_of_three", encode(_off_line_m(around.towards(wanted - 3), around.towards(wanted + 3)))


def _stretches(around: _Surroundings) -> Features:
    for seconds in STRETCHES_S:
        start, end = around.windows[seconds]
        first, last = around.towards(start), around.towards(end - 1)
        yield f"fixes_within_{seconds}_s", encode(end - start)
        yield f"progress_within_{seconds}_s", encode(_speed_mps(_length(last[1] - first[1]), first[0] + last[0]))
        yield f"bend_within_{seconds}_s", encode(_off_line_m(first, last))


def _repeats(around: _Surroundings) -> Features:
    """A phone with nothing new to go on repeats its last position, and then jumps."""
    moves = np.flatnonzero(around.step_m != 0)
    run = np.cumsum(around.step_m != 0)[around.wanted]
    start, end = moves[run - 1], moves[run]
    yield "repeated_since", encode(np.minimum((around.wanted_ms - around.clock_ms[start]) / 1000, NEIGHBOUR_S))
    yield "repeated_until", encode(np.minimum((around.clock_ms[end - 1] - around.wanted_ms) / 1000, NEIGHBOUR_S))
    arrival, departure = around.towards(start - 1), around.towards(end)
    yield "step_into_repeats", encode(_length(arrival[1]))
    yield "step_out_of_repeats", encode(_length(departure[1]))
    yield "off_line_of_repeats", encode(_off_line_m(arrival, departure))


def _claims(around: _Surroundings) -> Features:
    wanted = around.wanted
    yield "radius", around.radius[wanted]
    yield "radius_before", around.radius.take(wanted - 1, mode="clip") * ~np.isnan(around.gap_s[wanted])
    yield "radius_after", around.radius.take(wanted + 1, mode="clip") * ~np.isnan(around.gap_s[wanted + 1])
    yield from around.window_means("radius", around.radius)
