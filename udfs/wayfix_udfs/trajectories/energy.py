"""Replays a track as the truth, under policies that trade error for energy."""

import math
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arguments import require_between, require_positive, timed_track
from wayfix_udfs.packed import TIME, Floats
from wayfix_udfs.surface import apart_m
from wayfix_udfs.trajectories.similarity import cartesian

SENSING = ("continuous", "duty_cycle", "sensor_management")
UPLOADING = ("every_fix", "distance", "dead_reckoning")
STILL_RADIUS_M = 10.0  # the track does not say when the phone lay still, so this much movement stands in for a jolt


class Costs(NamedTuple):
    gps_fix_j: float
    gps_power_w: float
    network_fix_j: float
    accelerometer_w: float
    upload_j: float


class Replay(NamedTuple):
    sensing: str
    uploading: str
    n_fixes: int
    n_network_fixes: int
    n_uploads: int
    energy_j: float
    mean_error_m: float
    max_error_m: float
    share_within_threshold: float


def replay_energy(
    wkb: bytes, threshold_m: float, max_speed_mps: float, network_error_m: float, *prices: float
) -> list[Replay]:
    costs = Costs(*prices)
    require_positive(threshold_m=threshold_m, max_speed_mps=max_speed_mps, network_error_m=network_error_m)
    require_between(0, 1_000_000, **costs._asdict())
    track = timed_track(wkb)
    if not len(track):
        return []
    points, times = cartesian(track), track[:, TIME]
    durations_s = np.gradient(np.pad(times, 1, mode="edge"))[1:-1] if times[-1] > times[0] else np.ones(len(times))
    replays = []
    for sensing in SENSING:
        for uploading in UPLOADING:
            # The threshold is shared equally between the stages that may spend it.
            budget_m = threshold_m / max(1, (sensing != "continuous") + (uploading != "every_fix"))
            uses_network = sensing == "sensor_management" and network_error_m <= budget_m / 2
            sensor_error_m = network_error_m if uses_network else 0
            fixes = _sensed(points, times, sensing, (budget_m - sensor_error_m) / max_speed_mps)
            uploads, velocities = _uploaded(points, times, fixes, uploading, budget_m)
            latest = np.searchsorted(uploads, np.arange(len(times)), side="right") - 1
            believed = points[uploads][latest] + velocities[latest] * (times - times[uploads][latest])[:, None]
            errors_m = apart_m(points, believed) + sensor_error_m
            replays.append(
                Replay(
                    sensing,
                    uploading,
                    len(fixes),
                    len(fixes) * uses_network,
                    len(uploads),
                    _sensing_j(times, fixes, sensing, uses_network, costs) + len(uploads) * costs.upload_j,
                    float(np.average(errors_m, weights=durations_s)),
                    float(errors_m.max()),
                    float(np.average(errors_m <= threshold_m, weights=durations_s)),
                )
            )
    return replays


def _sensed(points: Floats, times: Floats, sensing: str, sleep_s: float) -> list[int]:
    """The vertices at which a fix is taken."""
    if sensing == "continuous":
        return list(range(len(times)))
    fixes, positions, seconds = [0], points.tolist(), times.tolist()
    for i in range(1, len(seconds)):
        is_moving = sensing == "duty_cycle" or math.dist(positions[i], positions[fixes[-1]]) > STILL_RADIUS_M
        if is_moving and seconds[i] - seconds[fixes[-1]] >= sleep_s:
            fixes.append(i)
    return fixes


def _uploaded(
    points: Floats, times: Floats, fixes: list[int], uploading: str, budget_m: float
) -> tuple[list[int], Floats]:
    """The fixes that are sent, and the velocity that the server moves each on by."""
    velocities = np.zeros_like(points)
    if uploading == "every_fix":
        return fixes, velocities[fixes]
    if uploading == "dead_reckoning":
        steps_s = np.diff(times[fixes])
        velocities[fixes[1:]] = np.diff(points[fixes], axis=0) / np.where(steps_s > 0, steps_s, np.inf)[:, None]
    uploads, states = fixes[:1], np.column_stack([points, velocities, times])[fixes].tolist()
    x, y, z, x_mps, y_mps, z_mps, sent_s = states[0]
    for i, state in zip(fixes[1:], states[1:], strict=True):
        since_s = state[-1] - sent_s
        if math.dist(state[:3], (x + x_mps * since_s, y + y_mps * since_s, z + z_mps * since_s)) > budget_m:
            uploads.append(i)
            x, y, z, x_mps, y_mps, z_mps, sent_s = state
    return uploads, velocities[uploads]


def _sensing_j(times: Floats, fixes: list[int], sensing: str, uses_network: bool, costs: Costs) -> float:
    watching_j = (sensing == "sensor_management") * costs.accelerometer_w * (times[-1] - times[0])
    if uses_network:
        return float(watching_j + len(fixes) * costs.network_fix_j)
    # Between two fixes the receiver stays on or starts afresh, whichever is cheaper.
    between_j = np.minimum(np.diff(times[fixes]) * costs.gps_power_w, costs.gps_fix_j).sum()
    return float(watching_j + costs.gps_fix_j + between_j)
