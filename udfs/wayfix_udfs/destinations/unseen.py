"""Where a trip ends if not at a known place: spots on rings around the present position."""

import numpy as np

from wayfix_udfs.destinations.known import Options
from wayfix_udfs.destinations.motion import CONTEXT, Motion
from wayfix_udfs.destinations.space import lengths, log_km, squared_distances
from wayfix_udfs.packed import Floats

_RINGS = np.array([0.1, 0.22, 0.45, 0.9, 1.8, 4.0, 10.0])  # in multiples of the trip's scale so far
_TURNS = np.radians([0, 30, -30, 70, -70, 125, -125, 180])
_REACH = np.append(0, np.repeat(_RINGS, len(_TURNS)))
_TURN = np.append(0, np.tile(_TURNS, len(_RINGS)))
_SECTOR_WIDTH = np.append(1, np.tile([30, 35, 35, 47, 47, 55, 55, 55], len(_RINGS)) / 45)
_LOG_REACH = np.log(_REACH + 0.05)
_IS_HERE = _REACH == 0
_FORWARD_AND_LEFT = np.column_stack([np.cos(_TURN), np.sin(_TURN)]) * ~_IS_HERE[:, None]
LONGEST_SCALE_M = 300_000.0

# Each feature, with the weight that it has until a workspace has trips to learn from. They are reasoned, not fitted.
WEIGHTS = {
    "sector_width": 1.0,
    "is_here": 2.0,
    "is_here_when_silent": 0.0,
    "reach": 0.0,
    "reach_squared": -0.2,
    "reach_by_scale": -0.3,
    "reach_by_speed": 0.3,
    "reach_by_time": 0.0,
    "reach_by_straightness": 0.0,
    "outward": 0.0,
    "outward_when_straight": 1.0,
    "outward_when_far": 0.0,
    "straight_on": 0.0,
    "on_course": 0.0,
    "on_heading": 0.5,
    "on_heading_by_speed": 0.0,
    "near_a_likely_place": 0.3,
    "near_any_place": 0.2,
} | dict.fromkeys(CONTEXT, 0.0)
DEFAULTS = np.array(list(WEIGHTS.values()))


def unseen_spots(motion: Motion, known: Options) -> tuple[Floats, Floats, Floats]:
    """By trip, stage and spot: its features, its point, and the radius of the ground that it stands for."""
    scale_m = np.minimum(300 + 0.7 * motion.displacement_m + 0.3 * motion.travelled_m, LONGEST_SCALE_M)
    radius_m = lengths(motion.here)[..., None]
    up = motion.here / radius_m
    # The last term gives a direction to a device that has not moved yet.
    forward = motion.outward + 0.5 * motion.course + np.array([1e-6, 2e-6, 3e-6])
    forward -= up * (forward * up).sum(axis=-1, keepdims=True)
    forward /= lengths(forward)[..., None]
    bearings = _FORWARD_AND_LEFT @ np.stack([forward, np.cross(up, forward)], axis=-2)
    points = motion.here[..., None, :] + (scale_m * _REACH)[..., None] * bearings
    points *= (radius_m / lengths(points))[..., None]

    outward, on_course, on_heading = (
        (bearings @ each[..., None])[..., 0] for each in (motion.outward, motion.course, motion.heading)
    )
    radii_m = scale_m * np.maximum(0.3 * _REACH, 0.04)
    nearness = 1 / (1 + squared_distances(points, known.points) / (radii_m[..., None] + 300) ** 2) ** 2
    columns = [
        np.log(_SECTOR_WIDTH),
        _IS_HERE,
        _IS_HERE * motion.silence,
        _LOG_REACH,
        _LOG_REACH**2,
        _LOG_REACH * log_km(scale_m),
        _LOG_REACH * motion.log_speed,
        _LOG_REACH * motion.log_time,
        _LOG_REACH * motion.straightness,
        outward,
        outward * motion.straightness,
        outward * _LOG_REACH,
        (np.maximum(outward, 0) ** 2) ** 2 * motion.straightness,
        on_course,
        on_heading,
        on_heading * motion.log_speed,
        np.log1p(20 * (nearness @ known.shares[..., None])[..., 0]),
        np.log1p(3 * (nearness @ known.is_option[..., :-1, None].astype(float))[..., 0]),
    ]
    features = np.empty((*outward.shape, len(WEIGHTS)), np.float32)
    for number, column in enumerate(columns):
        features[..., number] = column
    features[..., len(columns) :] = motion.context[..., None, :]
    return features, points, radii_m
