"""Finds the shift in time that makes a device's track fit a reference best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, TIME, Floats, unpack_track, unpack_tracks

MAX_FIXES = 200
MIN_FIXES = 10
MIN_SPEED_MPS = 0.7  # standing still, every shift fits alike
MOVEMENT_SPAN_S = 10.0  # long enough for the reference's own jitter not to pass for movement
TOLERANCE_S = 2.0  # phones stamp a fix up to this long after they measure it
CLEAR_GAIN = 0.6  # a fit is better only if it cuts the median error to this share
ZONE_OFFSETS_S = np.arange(-14 * 3600, 14 * 3600 + 1, 900.0)
SEARCH_STEPS_S = ((900, 60.0), (60, 6.0), (6, 1.0), (1, 0.1))  # reach and step, coarse to fine


class ClockOffset(NamedTuple):
    verdict: str
    offset_s: float | None = None
    n_fixes: int = 0
    median_error_m: float | None = None
    median_corrected_error_m: float | None = None


class _Fit(NamedTuple):
    error_m: float
    offset_s: float
    fixes: Floats


class _Reference:
    def __init__(self, track: Floats, max_gap_s: float) -> None:
        self._points, self._times, self._max_gap_s = _cartesian(track), np.ascontiguousarray(track[:, TIME]), max_gap_s

    def _positions(self, times: Floats) -> Floats:
        """NaN where the reference has no position."""
        later = np.searchsorted(self._times, times).clip(1, len(self._times) - 1)
        gap = self._times[later] - self._times[later - 1]
        with np.errstate(invalid="ignore", divide="ignore"):
            fraction = (times - self._times[later - 1]) / gap
        is_known = (gap <= self._max_gap_s) & (fraction >= 0) & (fraction <= 1)
        start, end = self._points.take(later - 1, axis=0), self._points.take(later, axis=0)
        return start + np.where(is_known, fraction, np.nan)[..., None] * (end - start)

    def moving(self, fixes: Floats, offset_s: float) -> Floats:
        """An even sample of the fixes at which the reference was on the move."""
        times = fixes[:, TIME] - offset_s
        moved = self._positions(times + MOVEMENT_SPAN_S / 2) - self._positions(times - MOVEMENT_SPAN_S / 2)
        return _sample(fixes[np.linalg.norm(moved, axis=-1) >= MIN_SPEED_MPS * MOVEMENT_SPAN_S], MAX_FIXES)

    def median_errors(self, fixes: Floats, offsets_s: Floats) -> Floats:
        """A fix that a shift moves off the reference counts as infinitely wrong."""
        truths = self._positions(fixes[:, TIME] - offsets_s[:, None])
        errors = np.linalg.norm(truths - _cartesian(fixes), axis=-1)
        return np.median(np.where(np.isnan(errors), np.inf, errors), axis=1)

    def median_error(self, fixes: Floats, offset_s: float) -> float:
        return float(self.median_errors(fixes, np.array([offset_s]))[0])


def _cartesian(fixes: Floats) -> Floats:
    return earth_centred(fixes[:, LON], fixes[:, LAT])


def _sample(fixes: Floats, limit: int) -> Floats:
    return fixes[:: max(1, -(-len(fixes) // limit))]


def _rough_fit(reference: _Reference, fixes: Floats, offset_s: float) -> _Fit:
    moving = reference.moving(fixes, offset_s)
    return _Fit(reference.median_error(moving, offset_s) if len(moving) >= MIN_FIXES else np.inf, offset_s, moving)


def _refined(reference: _Reference, fit: _Fit) -> _Fit:
    for reach_s, step_s in SEARCH_STEPS_S if np.isfinite(fit.error_m) else ():
        offsets_s = fit.offset_s + np.arange(-reach_s, reach_s + step_s / 2, step_s)
        errors_m = reference.median_errors(fit.fixes, offsets_s)
        fit = _Fit(float(errors_m.min()), round(float(offsets_s[errors_m.argmin()]), 1), fit.fixes)
    return fit


def _is_sharp(reference: _Reference, fit: _Fit) -> bool:
    """Whether the offset is really pinned down: some way to either side, the fit is clearly worse."""
    if not np.isfinite(fit.error_m):
        return False
    aside_s = np.clip(abs(fit.offset_s), 10.0, 120.0)
    errors_m = reference.median_errors(fit.fixes, fit.offset_s + np.array([-aside_s, aside_s]))
    return bool(fit.error_m < CLEAR_GAIN * errors_m.min())


def _follows_the_route(fit: _Fit) -> bool:
    """Then the fixes are merely coarse, and no other time zone need be tried."""
    return bool(np.isfinite(fit.error_m) and fit.error_m < 0.25 * np.linalg.norm(_cartesian(fit.fixes).std(axis=0)))


def clock_offset(track: bytes, reference_parts: Sequence[bytes], max_gap_s: float) -> ClockOffset:
    if not max_gap_s >= 0:
        raise ValueError(f"max_gap_s must be 0 or more, got {max_gap_s}")
    fixes, reference_track = _sample(unpack_track(track), 10 * MAX_FIXES), unpack_tracks(reference_parts)
    if np.isnan(fixes[:, TIME]).any() or not np.all(np.diff(reference_track[:, TIME]) >= 0):
        raise ValueError("track and reference need Unix seconds as M, and the reference must be in time order")
    if len(reference_track) < 2:
        return ClockOffset("inconclusive")
    reference = _Reference(reference_track, max_gap_s)

    fit = _refined(reference, _rough_fit(reference, fixes, 0.0))
    if not _is_sharp(reference, fit):
        if _follows_the_route(fit):
            return ClockOffset("inconclusive", n_fixes=len(fit.fixes))
        fewer = _sample(fixes, 2 * MAX_FIXES)
        zones = sorted((_rough_fit(reference, fewer, offset_s) for offset_s in ZONE_OFFSETS_S), key=lambda z: z.error_m)
        best_zone = min((_refined(reference, zone) for zone in zones[:3]), key=lambda zone: zone.error_m)
        if best_zone.error_m < CLEAR_GAIN * fit.error_m and _is_sharp(reference, best_zone):
            fit = best_zone
        else:
            return ClockOffset("inconclusive", n_fixes=len(fit.fixes))

    as_recorded_m = reference.median_error(fit.fixes, 0.0)
    is_off = abs(fit.offset_s) > TOLERANCE_S and fit.error_m < CLEAR_GAIN * as_recorded_m
    return ClockOffset(
        "offset" if is_off else "in_step",
        fit.offset_s + 0.0,
        len(fit.fixes),
        as_recorded_m if np.isfinite(as_recorded_m) else None,
        fit.error_m,
    )
