"""Choose the roads to match each track to. Only its speeds and its fit decide: a guessed mode could ruin a drive."""

from collections.abc import Callable, Sequence

import numpy as np

from wayfix_udfs.arrays import norms
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.matching.matcher import Match, match_tracks
from wayfix_udfs.matching.model import PROFILES
from wayfix_udfs.matching.route_table import Roads
from wayfix_udfs.packed import LAT, LON, TIME, Floats

# Costs per key point. A track at walking pace is on foot unless the cars' roads fit it clearly better; a faster one is
# by bike only where they fit it badly, since town traffic is often no faster.
_HANDICAPS = {"foot": -0.5, "bike": 0.3}
_BAD_FIT = 1.5
_BAD_FIT_PER_S = 0.05  # between fixes: long hops hold more turns, and cost more on the right roads too
_WORST_FIT = 4.5
_SPEED_SPAN_S = 20.0


def match_best(tracks: Sequence[Floats], roads_for: Callable[[str], Roads], profile: str) -> list[tuple[str, Match]]:
    if profile != "auto" and profile not in PROFILES:
        raise ValueError(f"profile must be auto, {', '.join(PROFILES)}; got {profile}")
    if not tracks:
        return []
    first = "car" if profile == "auto" else profile
    best = [(first, match) for match in match_tracks(tracks, roads_for(first), PROFILES[first])]
    if profile != "auto":
        return best

    wanted: dict[str, list[int]] = {name: [] for name in _HANDICAPS}
    for number, (track, (_, by_car)) in enumerate(zip(tracks, best, strict=True)):
        duration_s = track[-1, TIME] - track[0, TIME]
        fits_badly = by_car.cost_per_key_point > min(_BAD_FIT + _BAD_FIT_PER_S * duration_s / len(track), _WORST_FIT)
        is_slow = sum(piece.length_m for piece in by_car.pieces) <= PROFILES["foot"].fastest_track_mps * duration_s
        if fits_badly or is_slow:
            speed_mps = _high_speed_mps(track)
            if speed_mps <= PROFILES["foot"].fastest_track_mps:
                wanted["foot"].append(number)
            elif fits_badly and speed_mps <= PROFILES["bike"].fastest_track_mps:
                wanted["bike"].append(number)
    for name, numbers in wanted.items():
        matches = match_tracks([tracks[n] for n in numbers], roads_for(name), PROFILES[name]) if numbers else []
        for number, match in zip(numbers, matches, strict=True):
            if match.cost_per_key_point + _HANDICAPS[name] < best[number][1].cost_per_key_point:
                best[number] = name, match
    return best


def _high_speed_mps(track: Floats) -> float:
    """The speed that nine tenths of the distance is covered at or below."""
    spaced = track[np.diff(track[:, TIME] // _SPEED_SPAN_S, prepend=-np.inf) > 0]
    steps_m = norms(np.diff(earth_centred(spaced[:, LON], spaced[:, LAT]), axis=0))
    if not steps_m.sum():
        return np.inf
    speeds_mps = steps_m / np.maximum(np.diff(spaced[:, TIME]), _SPEED_SPAN_S / 2)
    order = np.argsort(speeds_mps)
    return float(speeds_mps[order[np.searchsorted(np.cumsum(steps_m[order]), 0.9 * steps_m.sum())]])
