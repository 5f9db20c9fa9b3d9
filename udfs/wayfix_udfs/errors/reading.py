"""Reads a stored or imported model. It is untrusted: every size, type and range is checked before it is used."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

from wayfix_udfs.errors.calibration import LEVELS, MIN_INDEPENDENT, Curve
from wayfix_udfs.errors.evidence import INPUTS, IS_SPARSE, N_PATTERNS
from wayfix_udfs.errors.features import FEATURES, N_CODES
from wayfix_udfs.errors.model import FORMAT, ErrorModel
from wayfix_udfs.errors.network import N_HIDDEN, QUANTILES, Networks, count_inputs
from wayfix_udfs.errors.support import ALL_WITNESSES, GRID_SHAPE, MAX_SOURCES
from wayfix_udfs.folds import N_FOLDS
from wayfix_udfs.packed import Floats

FILE_FORMAT = "wayfix error model"
LARGEST_WEIGHT = 1e3
LARGEST_COUNT = 2**31 - 1
MAX_LISTED = 100_000


def _require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(f"not a valid error model: {problem}")


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("not a valid error model: it is nested too deeply") from None


def _field(record: Any, name: str, kind: type | tuple[type, ...]) -> Any:
    _require(isinstance(record, dict) and name in record, f"{name} is missing")
    _require(type(record[name]) in (kind if isinstance(kind, tuple) else (kind,)), f"{name} has the wrong type")
    return record[name]


def _number(record: Any, name: str, low: float, high: float, kind: Any = (int, float)) -> Any:
    value = _field(record, name, kind)
    _require(value is None or low <= value <= high, f"{name} must lie between {low:g} and {high:g}")
    return value


def _numbers(record: Any, name: str, shape: tuple[int, ...], low: Any, high: Any) -> Floats:
    values = [_field(record, name, list)]
    for size in shape:
        _require(all(type(row) is list and len(row) == size for row in values), f"{name} must have the shape {shape}")
        values = [value for row in values for value in row]
    _require(all(type(value) in (int, float) and abs(value) < 1e18 for value in values), f"{name} must hold numbers")
    array = np.array(values, float).reshape(shape)
    _require(((low <= array) & (array <= high)).all(), f"{name} has a value out of range")
    return array


def _texts(record: Any, name: str, longest: int) -> list[str]:
    texts = _field(record, name, list)
    _require(all(type(text) is str for text in texts), f"{name} must hold text")
    _require(len(set(texts)) == len(texts) <= longest, f"{name} must hold at most {longest} different entries")
    return texts


def _curve(record: Any) -> Curve:
    size = len(_field(record, "levels", list))
    _require(2 <= size <= len(LEVELS) + 1, "a curve has too few or too many levels")
    n_independent = _number(record, "n_independent", MIN_INDEPENDENT, LARGEST_COUNT, int)
    levels = _numbers(record, "levels", (size,), LEVELS[0], n_independent / (n_independent + 1))
    curve = Curve(levels, _numbers(record, "scores", (size,), -LARGEST_WEIGHT, LARGEST_WEIGHT), n_independent)
    _require((np.diff(levels) > 0).all() and (np.diff(curve.scores) >= 0).all(), "a curve must rise")
    _require(curve.score(0.95) > curve.score(0.68) + 1e-5, "a curve must rise from 68% to 95%")
    return curve


@lru_cache(maxsize=1)
def read_model(text: str) -> ErrorModel:
    data = _parse(text)
    if _field(data, "format", int) != FORMAT or _field(data, "features", list) != list(FEATURES):
        raise ValueError("the error model comes from another version of wayfix: fit it again with this one")
    inputs, sources = _texts(data, "inputs", len(INPUTS)), _texts(data, "sources", MAX_SOURCES)
    _require(INPUTS.keys() >= set(inputs), "inputs names an unknown input")
    pattern = sum(INPUTS[name] for name in inputs)

    stored = _field(data, "networks", dict)
    limits = -LARGEST_WEIGHT, LARGEST_WEIGHT
    networks = Networks(
        _numbers(stored, "centres", (len(FEATURES),), 0, N_CODES),
        _numbers(stored, "scales", (len(FEATURES),), 1, N_CODES),
        _numbers(stored, "hidden_weights", (N_FOLDS, count_inputs(len(sources)), N_HIDDEN), *limits),
        _numbers(stored, "output_weights", (N_FOLDS, N_HIDDEN, len(QUANTILES)), *limits),
        _numbers(stored, "output_biases", (N_FOLDS, 1, len(QUANTILES)), *limits),
    )
    highest = np.array([*np.subtract(GRID_SHAPE, 1), ALL_WITNESSES])
    cells = _numbers(data, "cells", (len(_field(data, "cells", list)), len(highest)), 0, highest).astype(np.int64)
    listed = _field(data, "curves", list)
    curves = {_number(record, "pattern", 0, N_PATTERNS - 1, int): _curve(record) for record in listed[:N_PATTERNS]}
    _require(0 < len(curves) == len(listed), "there must be one curve for each pattern of inputs")
    _require(all(each & ~(pattern | IS_SPARSE) == 0 for each in curves), "a curve needs inputs that the model lacks")
    return ErrorModel(pattern, sources, networks, cells, curves)


def check_model_file(text: str) -> None:
    """Also checks the scores and provenance, which views cast and the report shows."""
    file = _parse(text)
    _require(isinstance(file, dict) and file.get("format") == FILE_FORMAT, "it was not made by wayfix model export")
    read_model(json.dumps(_field(file, "parameters", dict)))
    scores, provenance = _field(file, "scores", list), _field(file, "provenance", dict)
    files = _field(provenance, "files", list)
    _require(len(scores) + len(files) <= MAX_LISTED, "it lists too many scores or files")
    keys = set()
    for score in scores:
        level = _number(score, "level", 0.01, 1)
        keys.add((_field(score, "model", str), _field(score, "configuration", (str, type(None))), level))
        _number(score, "coverage", 0, 1)
        for name in ("n_fixes", "n_unanswered", "n_groups"):
            _number(score, name, 0, LARGEST_COUNT, int)
        _number(score, "median_radius_m", 1e-9, 1e18, (int, float, type(None)))
    _require(len(keys) == len(scores), "a score is listed twice")
    for name in ("n_fixes", "n_groups", "n_independent"):
        _number(provenance, name, 0, LARGEST_COUNT, int)
    for name in ("grouped_by", "first_day", "last_day", "code_version"):
        _field(provenance, name, str)
    _field(provenance, "is_simulated", bool)
    for entry in files:
        for name in ("name", "format", "sha256"):
            _field(entry, name, str)
