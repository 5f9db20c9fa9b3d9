"""What each timed sentence says, as one row of a common table."""

from dataclasses import dataclass, field

import numpy as np

from wayfix_loaders.load import Load
from wayfix_loaders.nmea.sentences import Sentences
from wayfix_loaders.values.text import matches

KNOT_MPS = 1852 / 3600
# The radius that holds 68% of a circular normal error, in standard deviations per axis.
_RADIUS_68 = np.sqrt(-2 * np.log(1 - 0.68))

# What a sentence says of its own position.
NO_POSITION, NO_FIX, MANUAL, ESTIMATED, MEASURED = range(5)
MEASURES = ("altitude_m", "ellipsoid_height_m", "speed_mps", "heading_deg", "satellites", "hdop", "accuracy_m")
READING = np.dtype(
    [
        *((name, np.int64) for name in ("line_number", "type", "status", "n_digits")),
        *((name, bool) for name in ("lacks_checksum", "is_date_unverified")),
        *((name, float) for name in ("second_of_day", "day", "lon", "lat", *MEASURES)),
    ]
)


@dataclass(frozen=True)
class _Layout:
    """Field numbers. A sentence with fewer than `n_fields` was cut off."""

    n_fields: int
    time: int = 1
    latitude: int | None = None
    measures: dict[str, int] = field(default_factory=dict)


_LAYOUTS = {
    "RMC": _Layout(9, latitude=3, measures={"speed_mps": 7, "heading_deg": 8}),
    "GGA": _Layout(10, latitude=2, measures={"satellites": 7, "hdop": 8, "altitude_m": 9}),
    "GNS": _Layout(10, latitude=2, measures={"satellites": 7, "hdop": 8, "altitude_m": 9}),
    "GLL": _Layout(6, time=5, latitude=1),
    "UBX": _Layout(12, time=2, latitude=3, measures={"ellipsoid_height_m": 7, "accuracy_m": 9}),
    "ZDA": _Layout(4),
    "GST": _Layout(7),
}


def readings_of(load: Load, sentences: Sentences) -> np.ndarray:
    """The sound, timed sentences in file order. All others are accounted for here."""
    numbers = sentences.line_numbers
    load.count_read(len(numbers))
    is_short = np.zeros(len(numbers), bool)
    for name, layout in _LAYOUTS.items():
        is_short |= sentences.of_type(name) & (sentences.n_fields < layout.n_fields)
    is_sound = load.reject_where(
        numbers,
        {
            "a wrong checksum": sentences.has_checksum & ~sentences.is_checksum_right,
            "a sentence that is cut off": ~sentences.has_checksum & (is_short | ~sentences.ends_its_line),
        },
    )
    readings = np.zeros(len(numbers), READING)
    is_timed = np.zeros(len(numbers), bool)
    for name, layout in _LAYOUTS.items():
        if len(rows := np.flatnonzero(is_sound & sentences.of_type(name))):
            readings[rows] = _read_type(sentences, rows, name, layout)
            is_timed[rows] = True
    _borrow_dates(readings, is_timed, sentences, np.flatnonzero(~is_sound & sentences.of_type("RMC")))
    load.pass_over("a sentence without a position, such as GSV", int((is_sound & ~is_timed).sum()))
    readings = readings[is_timed]
    claims_fix, has_time = readings["status"] > NO_FIX, ~np.isnan(readings["second_of_day"])
    load.pass_over("a sentence without a fix", int((~claims_fix & ~has_time).sum()))
    problems = {
        "no readable time": claims_fix & ~has_time,
        "no readable coordinates": claims_fix & np.isnan(readings["lon"] + readings["lat"]),
    }
    return readings[load.reject_where(readings["line_number"], problems) & has_time]


def _borrow_dates(readings: np.ndarray, is_timed: np.ndarray, sentences: Sentences, faulty_rows: np.ndarray) -> None:
    """Some survey software gets the checksum of every RMC wrong. Damage would not give the same date twice running, so
    such a date passes to a sound neighbouring sentence of the same time."""
    if len(faulty_rows) < 2 or not is_timed.any():
        return
    faulty = _read_type(sentences, faulty_rows, "RMC", _LAYOUTS["RMC"])
    is_same = np.diff(faulty["day"]) == 0
    is_credible = (np.append(is_same, False) | np.append(False, is_same)) & (faulty["status"] == MEASURED)
    faulty, timed_rows = faulty[is_credible], np.flatnonzero(is_timed)
    later = np.searchsorted(timed_rows, faulty_rows[is_credible])
    for rows in (timed_rows[np.maximum(later - 1, 0)], timed_rows[np.minimum(later, len(timed_rows) - 1)]):
        takes = (readings["second_of_day"][rows] == faulty["second_of_day"]) & np.isnan(readings["day"][rows])
        readings["day"][rows[takes]], readings["is_date_unverified"][rows[takes]] = faulty["day"][takes], True


def _read_type(sentences: Sentences, rows: np.ndarray, name: str, layout: _Layout) -> np.ndarray:
    readings = np.zeros(len(rows), READING)
    for column in ("day", "lon", "lat", *MEASURES):
        readings[column] = np.nan
    readings["line_number"], readings["type"] = sentences.line_numbers[rows], sentences.types[rows]
    readings["lacks_checksum"] = ~sentences.has_checksum[rows]
    readings["second_of_day"] = _second_of_day(sentences.numbers(rows, layout.time))
    for column, number in layout.measures.items():
        readings[column] = sentences.numbers(rows, number)
    if layout.latitude:
        readings["lat"] = _degrees(sentences, rows, layout.latitude, b"N", b"S")
        readings["lon"] = _degrees(sentences, rows, layout.latitude + 2, b"E", b"W")
        starts, ends = sentences.bounds(rows, layout.latitude)
        readings["n_digits"], readings["status"] = ends - starts, _status(sentences, rows, name)
    if name == "RMC":
        readings["speed_mps"] *= KNOT_MPS
        day_and_month, year = np.divmod(sentences.numbers(rows, 9), 100)
        readings["day"] = _day(year + np.where(year >= 80, 1900, 2000), day_and_month % 100, day_and_month // 100)
    elif name == "ZDA":
        readings["day"] = _day(*(sentences.numbers(rows, number) for number in (4, 3, 2)))
    elif name == "GST":
        readings["accuracy_m"] = _RADIUS_68 * np.hypot(sentences.numbers(rows, 6), sentences.numbers(rows, 7)) / 2**0.5
    return readings


def _status(sentences: Sentences, rows: np.ndarray, name: str) -> np.ndarray:
    if name == "GGA":
        quality = sentences.numbers(rows, 6)
        choices = [np.isin(quality, (1, 2, 3, 4, 5, 9)), quality == 6, quality == 7]
    elif name == "GNS":
        choices = [matches(sentences.texts(rows, 6), letters) for letters in ("[ADFPR]", "E", "M")]
    elif name == "UBX":
        choices = [matches(sentences.texts(rows, 8), words) for words in ("^(G2|G3|D2|D3|RK)$", "^DR$")]
    else:
        is_valid = sentences.letters(rows, 2 if name == "RMC" else 6) == b"A"
        mode = sentences.letters(rows, 12 if name == "RMC" else 7)
        is_measured = ~np.isin(mode, (b"E", b"M", b"S", b"N"))
        choices = [is_valid & is_measured, is_valid & (mode == b"E"), is_valid & (mode == b"M")]
    return np.select(choices, [MEASURED, ESTIMATED, MANUAL][: len(choices)], NO_FIX)


def _second_of_day(clock: np.ndarray) -> np.ndarray:
    hours, rest = np.divmod(clock, 10_000)
    minutes, seconds = np.divmod(rest, 100)
    is_sound = (hours >= 0) & (hours < 24) & (minutes < 60) & (seconds < 61)
    return np.where(is_sound, np.round(hours * 3600 + minutes * 60 + seconds, 6), np.nan)


def _degrees(sentences: Sentences, rows: np.ndarray, number: int, positive: bytes, negative: bytes) -> np.ndarray:
    whole, minutes = np.divmod(sentences.numbers(rows, number), 100)
    hemisphere = sentences.letters(rows, number + 1)
    sign = np.select([hemisphere == positive, hemisphere == negative], [1, -1], np.nan)
    # Writers that round 59.99999 up give 60.0000.
    return np.where((whole >= 0) & (minutes <= 60), sign * (whole + minutes / 60), np.nan)


def _day(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Days since 1970, or NaN."""
    is_sound = (year >= 1900) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(is_sound, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + np.where(is_sound, day - 1, 0).astype(np.int64)
    return np.where(is_sound & (dates.astype("datetime64[M]") == months), dates.astype(np.int64), np.nan)
