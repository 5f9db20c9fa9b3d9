"""Each device over time: when it was observed, how closely, and the calibrated circles on a map."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from markupsafe import Markup

from wayfix.report.charts import Axis, Plot
from wayfix.report.formats import count, hours, instant, number
from wayfix.report.maps import Layer, map_figure
from wayfix.report.reader import Reader, Row
from wayfix.report.tables import Column, table

TITLE = "Case timeline"
ORDER = 50

MAX_DEVICES = 12
N_PERIODS = 160
MAX_CIRCLES = 6000
N_GAPS = 3

BAND_LIMITS_M = (30, 150, 1000)
BANDS = (("to 30 m", "#08306b"), ("to 150 m", "#2b8cbe"), ("to 1 km", "#e69f00"), ("over 1 km", "#d55e00"))
NO_RADIUS = ("no calibrated radius", "#8a959d")
MEANINGS = {
    None: "Given",
    "no_calibration_data": "None: there is no error model",
    "too_little_calibration_data": "None: the lab had too little data",
    "unfamiliar_source": "None: the lab had too few fixes from this source",
    "unfamiliar_radius": "None: claimed radius unlike those in the lab",
    "unfamiliar_sampling": "None: time between fixes unlike that in the lab",
    "unfamiliar_speed": "None: speed unlike those in the lab",
    "unfamiliar_jump": "None: jump from its neighbours unlike those in the lab",
    "flagged": "None: implausible time, position (0, 0), mock location or no fix",
}

# Devices without ground truth are the ones that a case is about.
DEVICES = f"""
    select subject_id, device_id, device, sum(n_fixes) as n_fixes, count(*) over () as n_devices,
        date_part('epoch', min(started_at)) as started_s, date_part('epoch', max(ended_at)) as ended_s
    from analytics.tracks
    where kind = 'measured' and not is_reference
    group by subject_id, device_id, device
    order by device_id in (select device_id from analytics.calibration_fixes), n_fixes desc, device
    limit {MAX_DEVICES}
"""
PERIODS = """
    select
        min(fixed_at) as started_at, max(fixed_at) as ended_at, count(*) as n_fixes,
        percentile_cont(0.5) within group (order by radius_95_m) as radius_95_m
    from analytics.fix_predictions
    where subject_id = %s and device_id = %s and reason is distinct from 'flagged'
    group by floor((date_part('epoch', fixed_at) - %s) / %s)
    order by 1
"""
OUTCOMES = """
    select reason, count(*) as n_fixes
    from analytics.fix_predictions where subject_id = %s and device_id = %s group by reason order by reason nulls first
"""
SAMPLE = """
    select fixed_at, lon, lat, accuracy_m, radius_68_m, radius_95_m, reason
    from analytics.fix_predictions
    where subject_id = %s and device_id = %s and reason is distinct from 'flagged' and (fix_id & 4294967295) %% %s = 0
    order by fixed_at
"""
GAPS = [
    Column("started_at", "Last seen", instant),
    Column("ended_at", "Next seen", instant),
    Column("duration_s", "Hours", hours),
]


@dataclass(frozen=True)
class TimeAxis(Axis):
    def ticks(self) -> list[float]:
        rough_s = (self.high - self.low) / 4
        steps_s = (60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600)
        step_s = next((step for step in steps_s if step >= rough_s), 86400 * math.ceil(rough_s / 86400))
        # A label at the very end would be cut off.
        return [*range(math.ceil(self.low / step_s) * step_s, int(self.high - rough_s / 6), step_s)]


def content(reader: Reader) -> dict[str, Any] | None:
    devices = reader.rows(DEVICES)
    if not devices:
        return None
    cards = []
    views: dict[str, Sequence[Layer]] = {}
    for device in devices:
        key = device["subject_id"], device["device_id"]
        period_s = max(device["ended_s"] - device["started_s"], 60) / N_PERIODS
        periods = reader.rows(PERIODS, *key, device["started_s"], period_s)
        cards.append(
            {
                "strip": _strip(device, periods, period_s),
                "outcomes": table(
                    (row | {"meaning": MEANINGS[row["reason"]]} for row in reader.rows(OUTCOMES, *key)),
                    [Column("meaning", "Calibrated radius"), Column("n_fixes", "Fixes", count)],
                ),
                "gaps": _longest_gaps(periods, period_s),
            }
        )
        fixes = reader.rows(SAMPLE, *key, math.ceil(device["n_fixes"] * len(devices) / MAX_CIRCLES))
        if fixes:
            views[f"{device['device']} ({len(fixes):,} of {device['n_fixes']:,} fixes)"] = _layers(fixes)
    return {
        "cards": cards,
        "n_periods": N_PERIODS,
        "n_devices": devices[0]["n_devices"],
        "model_version": reader.value("select version from analytics.error_model"),
        "map": views and map_figure("Fixes with their calibrated 95% circles", views),
    }


def _band(radius_m: float | None) -> tuple[str, str]:
    return NO_RADIUS if radius_m is None else BANDS[bisect_left(BAND_LIMITS_M, radius_m)]


def _strip(device: Row, periods: Sequence[Row], period_s: float) -> Markup:
    start_s = device["started_s"]
    pattern = "%Y-%m-%d" if period_s * N_PERIODS > 2 * 86400 else "%m-%d %H:%M"
    first, last = instant(periods[0]["started_at"]), instant(periods[-1]["ended_at"])
    axis = TimeAxis(
        f"{first} to {last}",
        start_s,
        start_s + period_s * (N_PERIODS + 1),
        write=lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime(pattern),
    )
    plot = Plot(axis, height=104, left=30)
    for period in periods:
        from_s = period["started_at"].timestamp()
        tooltip = (
            f"{instant(period['started_at'])} to {instant(period['ended_at'])}: {count(period['n_fixes'])} fixes, "
            f"median 95% radius {number(period['radius_95_m'])} m"
        )
        to_s = max(period["ended_at"].timestamp(), from_s + period_s / 2)
        plot.box(from_s, to_s, plot.top, plot.bottom - plot.top, _band(period["radius_95_m"])[1], tooltip)
    return plot.figure(device["device"], [(name, shade, False) for name, shade in (*BANDS, NO_RADIUS)])


def _longest_gaps(periods: Sequence[Row], period_s: float) -> Markup | None:
    """Only a gap longer than a period is sure to lie between two of them."""
    gaps = [
        {"started_at": before["ended_at"], "ended_at": after["started_at"], "duration_s": duration_s}
        for before, after in pairwise(periods)
        if (duration_s := (after["started_at"] - before["ended_at"]).total_seconds()) > max(period_s, 300)
    ]
    longest = sorted(gaps, key=lambda gap: -gap["duration_s"])[:N_GAPS]
    return table(longest, GAPS, "Longest gaps") if gaps else None


def _layers(fixes: Sequence[Row]) -> list[Layer]:
    # The closest fixes are drawn last, on top.
    layers = {band: Layer(*band) for band in (NO_RADIUS, *reversed(BANDS))}
    for fix in fixes:
        layer, position = layers[_band(fix["radius_95_m"])], (fix["lon"], fix["lat"])
        radii = fix["reason"] or f"68% within {number(fix['radius_68_m'])} m, 95% within {number(fix['radius_95_m'])} m"
        layer.dot(position, f"{instant(fix['fixed_at'])}: claimed {number(fix['accuracy_m'])} m; {radii}")
        if fix["radius_95_m"] is not None:
            layer.circle(position, fix["radius_95_m"])
    return list(layers.values())
