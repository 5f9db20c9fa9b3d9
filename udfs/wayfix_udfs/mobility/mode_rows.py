"""Legs and the mode model as the SQL functions return them. Times are Unix seconds."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from wayfix_udfs import plain_json
from wayfix_udfs.arguments import timed_track
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.mobility.legs import REPORTED_FEATURES, find_legs
from wayfix_udfs.mobility.modes import MODES, ModeModel
from wayfix_udfs.mobility.motion import Motion, RateThresholds
from wayfix_udfs.mobility.stored import read_track
from wayfix_udfs.mobility.training import Examples, Trainer, examples_of
from wayfix_udfs.packed import TIME, Floats

_MODEL = "select {} as value from wayfix.fitted_models where name = 'modes' and version = $1"


def _model_column(plpy: Any, column: str, version: int) -> str:
    rows = plpy.prepare(_MODEL.format(column), ["integer"]).execute([version])
    if not rows:
        raise ValueError(f"model_version must be a version of the model called modes, got {version}")
    return rows[0]["value"]


@lru_cache(maxsize=1)
def _model(plpy: Any, version: int, stored_at: str) -> ModeModel:
    """stored_at tells apart two models that had the same number in turn."""
    return ModeModel.from_json(json.loads(_model_column(plpy, "parameters", version)))


def _lasts(track: Floats) -> bool:
    return len(track) > 1 and track[-1, TIME] > track[0, TIME]


def leg_rows(plpy: Any, packed_trips: list[bytes], version: int | None, is_cut: bool) -> list[tuple[Any, ...]]:
    """Trip (counted from 1), start, end, mode, its probability and the reported features."""
    tracks = [timed_track(trip) for trip in packed_trips if trip is not None]
    numbers = [number for number, track in enumerate(tracks) if _lasts(track)]
    if not numbers:
        return []
    model = None if version is None else _model(plpy, version, _model_column(plpy, "stored_at", version))
    legs = find_legs([tracks[number] for number in numbers], model, is_cut)
    values = plain_json.plain(
        np.column_stack([legs.started_s, legs.ended_s, legs.probabilities.max(axis=1), legs.features])
    )
    return [
        (numbers[trip] + 1, started_s, ended_s, mode, probability if mode else None, *features)
        for trip, mode, (started_s, ended_s, probability, *features) in zip(
            legs.trip, legs.modes(), values, strict=True
        )
    ]


def feature_rows(packed_track: bytes, *thresholds: float) -> list[list[float | None]]:
    limits, track = RateThresholds(*thresholds), timed_track(packed_track)
    if not all(0 <= limit < np.inf for limit in limits):
        raise ValueError(f"{', '.join(limits._fields)} must be 0 or more, got {thresholds}")
    if not _lasts(track):
        return []
    motion = Motion([track], limits)
    features = motion.features(motion.track_starts)
    return plain_json.plain(np.column_stack([features[name] for name in REPORTED_FEATURES]))


def _examples(plpy: Any, devices: list[dict[str, Any]], thresholds: Thresholds) -> Iterator[Examples]:
    for device in devices:
        track = read_track(plpy, device["subject_id"], device["device_id"], device["kind"]).fixes
        labels = np.array([(started_s, ended_s, MODES.index(mode)) for started_s, ended_s, mode in device["labels"]])
        yield from examples_of(device["subject"], device["device"], Episodes(track, thresholds), labels)


def fit_modes(plpy: Any, devices: str, limits: list[float]) -> str | None:
    """`devices` is a JSON list of stored tracks, each with its labels as [start, end, mode]."""
    parts = list(_examples(plpy, json.loads(devices), Thresholds(*limits)))
    if not parts:
        return None
    trainer = Trainer(parts)
    model = trainer.fit(np.ones(len(trainer.modes), bool))
    if model is None:
        return None
    scores = trainer.scores()
    model.trust = scores.get("trust", model.trust)
    provenance = {"n_legs": model.n_labels, "modes": [MODES[mode] for mode in model.modes]}
    return plain_json.dumps({"parameters": model.to_json(), "scores": scores, "provenance": provenance})
