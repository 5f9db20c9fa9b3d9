"""What the SQL functions call: from their arguments to the kernels and back."""

import json
from typing import Any

import numpy as np

from wayfix_udfs.errors.features import REACH_S
from wayfix_udfs.errors.fitting import Truth, fit_error_model
from wayfix_udfs.errors.fixes import Fixes
from wayfix_udfs.errors.likelihood import combine, log_ratios
from wayfix_udfs.errors.reading import read_model
from wayfix_udfs.errors.towers import unpack_towers
from wayfix_udfs.packed import pack_track
from wayfix_udfs.plain_json import dumps, plain


def fit(
    devices: list[int], parts: list[bytes], sources: list[str | None], truth: str, towers: bytes | None
) -> str | None:
    """truth is a JSON object of arrays in track order: part and vertex (from 1), error_m, group_name, configuration."""
    known = {name: np.array(values) for name, values in json.loads(truth).items()}
    fixes, starts = Fixes.unpack(devices, parts, sources)
    rows = starts[known["part"] - 1] + known["vertex"] - 1
    is_near = fixes.within_reach(rows, REACH_S)
    fixes, rows = fixes.take(is_near), np.cumsum(is_near)[rows] - 1
    labels = Truth(rows, known["error_m"].astype(float), known["group_name"], known["configuration"])
    return dumps(fit_error_model(fixes, labels, unpack_towers(towers)))


def predict(
    model: str,
    devices: list[int],
    parts: list[bytes],
    sources: list[str | None],
    is_wanted: list[bool],
    towers: bytes | None,
) -> list[tuple[int, bytes]]:
    """For each wanted part, its number and a line with a vertex per fix: both radii, the pattern and the refusal."""
    fixes, starts = Fixes.unpack(devices, parts, sources)
    wanted = np.flatnonzero(np.repeat(is_wanted, np.diff(starts)))
    prediction = read_model(model).predict(fixes, wanted, unpack_towers(towers))
    # One vertex more, as PostGIS reads no line of a single point.
    vertices = np.zeros((len(fixes.track) + 1, 4))
    radii_m = np.nan_to_num([prediction.radius_68_m, prediction.radius_95_m]).round(2)
    vertices[wanted] = np.column_stack([*radii_m, prediction.patterns, prediction.refusals])
    return [
        (part + 1, pack_track(vertices[starts[part] : max(starts[part + 1], starts[part] + 2)]))
        for part in np.flatnonzero(is_wanted).tolist()
    ]


def stretches(model: str, level: float) -> list[float | None]:
    """By pattern of inputs. None where the level is higher than the calibration data can vouch for."""
    curves = read_model(model).curves
    return plain([curves[pattern].stretch(level) if pattern in curves else None for pattern in range(max(curves) + 1)])


def likelihood_ratio(model: str, patterns: list[int], *columns: list[float]) -> dict[str, Any]:
    return combine(*log_ratios(read_model(model).curves, np.array(patterns), *map(np.array, columns)))


def nearest_towers(lons: list[float], lats: list[float], times: list[float], towers: bytes) -> list[tuple]:
    sites = unpack_towers(towers)
    if not len(lons) == len(lats) == len(times):
        raise ValueError("lons, lats and times must be equally long")
    positions = np.array([lons, lats, times], float)
    rows = np.flatnonzero(np.isfinite(positions).all(axis=0))
    if (np.abs(positions[1, rows]) > 90).any():
        raise ValueError("lats must lie between -90 and 90")
    if sites is None or not len(rows):
        return []
    measures = np.hstack(sites.geometry(*positions[:, rows])).round(3)
    return [(row + 1, *values) for row, values in zip(rows.tolist(), plain(measures), strict=True)]
