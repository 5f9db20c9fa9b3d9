"""NMEA 0183 logs. A record is a sentence, and a fix stands for all the sentences of its epoch."""

import re
from collections.abc import Iterator
from datetime import date

import numpy as np

from wayfix_loaders import archives
from wayfix_loaders.errors import BadInput
from wayfix_loaders.fixes import position_problems, write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.nmea.epochs import EPOCH, days_of, epoch_starts, merge
from wayfix_loaders.nmea.readings import ESTIMATED, READING, readings_of
from wayfix_loaders.nmea.sentences import find_sentences
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.values.times import Times

_ROLLOVER_DAYS = 1024 * 7
_MOST_WAITING = 100_000
_SENTENCE = re.compile(r"\$(?:[A-Z]{2}(?:RMC|GGA|GLL|GNS|GSV|GSA|ZDA|VTG)|PUBX),[\w.,-]*(?:\*[0-9A-Fa-f]{2}|[\r\n])")


def _read(load: Load, source: Source) -> None:
    # Epochs without a date wait here for the next one that has a date. `latest` is the last one written.
    waiting: list[np.ndarray] = []
    latest = np.zeros(0, EPOCH)
    for epochs in _epochs(load, source):
        dated = np.flatnonzero(~np.isnan(epochs["day"]))
        if len(dated):
            latest = _write(load, latest, np.concatenate([*waiting, epochs[: dated[-1] + 1]]))
            waiting = [epochs[dated[-1] + 1 :]]
        else:
            waiting.append(epochs)
            if len(latest) and sum(map(len, waiting)) > _MOST_WAITING:
                latest, waiting = _write(load, latest, np.concatenate(waiting)), []
    if sum(map(len, waiting)):
        _write(load, latest, np.concatenate(waiting))


def _epochs(load: Load, source: Source) -> Iterator[np.ndarray]:
    unfinished = np.zeros(0, READING)
    for first_line, block in source.line_blocks():
        readings = np.concatenate([unfinished, readings_of(load, find_sentences(block, first_line))])
        if len(readings):
            last_start = epoch_starts(readings)[-1] or (len(readings) if len(readings) > _MOST_WAITING else 0)
            unfinished = readings[last_start:]
            if last_start:
                yield merge(load, readings[:last_start])
    if len(unfinished):
        yield merge(load, unfinished)


def _write(load: Load, latest: np.ndarray, epochs: np.ndarray) -> np.ndarray:
    """Date and write the epochs. Returns the last, with its date."""
    lacks_date = np.isnan(epochs["day"])
    rollover_days = load.options.week_rollovers * _ROLLOVER_DAYS
    known_days = np.concatenate([latest["day"], epochs["day"] + rollover_days])
    if np.isnan(known_days).all():
        if load.options.first_date is None:
            raise BadInput("no sound sentence has a date; give the UTC date of the first fix with --date YYYY-MM-DD")
        known_days[0] = (load.options.first_date - date(1970, 1, 1)).days
    seconds = np.concatenate([latest["second_of_day"], epochs["second_of_day"]])
    epochs["day"] = days_of(seconds, known_days)[len(latest) :]
    has_fix = epochs["n_sentences"] > 0
    is_sound = has_fix.copy()
    for reason, has_problem in position_problems(epochs["lon"], epochs["lat"]).items():
        faulty = epochs[is_sound & has_problem]
        load.reject(np.repeat(faulty["line_number"], faulty["n_sentences"]), reason)
        is_sound &= ~has_problem
    fixes = epochs[is_sound]
    at = fixes["day"].astype(np.int64).astype("datetime64[D]") + np.rint(fixes["second_of_day"] * 1e6).astype("m8[us]")
    if (at < np.datetime64("2000-05-01")).any():
        load.note("Some dates are before May 2000. If the receiver missed a GPS week rollover, use --week-rollovers 1.")
    if fixes["is_date_unverified"].any():
        load.note("Some dates come from RMC sentences that agree with each other but have wrong checksums.")
    is_over_sea_level, is_over_ellipsoid = ~np.isnan(fixes["altitude_m"]), ~np.isnan(fixes["ellipsoid_height_m"])
    datums = np.array([None, "ellipsoid", "sea_level"])[np.where(is_over_sea_level, 2, is_over_ellipsoid)]
    write_fixes(
        *(load, fixes["line_number"], Times(at, 0), fixes["lon"], fixes["lat"]),
        source="gps",
        flags={
            "estimated_position": fixes["status"] == ESTIMATED,
            "no_checksum": fixes["lacks_checksum"],
            "unverified_date": fixes["is_date_unverified"],
            "inferred_date": lacks_date[is_sound],
            "week_rollover": rollover_days > 0,
        },
        n_records=fixes["n_sentences"],
        altitude_m=np.where(is_over_sea_level, fixes["altitude_m"], fixes["ellipsoid_height_m"]),
        altitude_datum=datums.tolist(),
        **{name: fixes[name] for name in ("accuracy_m", "speed_mps", "heading_deg", "satellites", "hdop")},
    )
    return epochs[-1:].copy()


def _detect(source: Source) -> bool:
    # A stored archive shows its members' text as it is.
    return not archives.is_archive(source) and _SENTENCE.search(source.head_text) is not None


FORMATS = [Format("nmea", _detect, _read, order=70)]
