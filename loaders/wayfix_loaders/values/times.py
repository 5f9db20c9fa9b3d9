"""Instants from text, Unix time and spreadsheet cells. The host's zone plays no part."""

import re
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.binary_copy import INSTANT
from wayfix_loaders.errors import BadInput
from wayfix_loaders.options import LoadOptions, parse_zone
from wayfix_loaders.values.dates import SPREADSHEET_DAY_ZERO, DateReader
from wayfix_loaders.values.numbers import plain_numbers
from wayfix_loaders.values.text import map_distinct, mask, matches, trimmed

_NAT = np.datetime64("NaT", "us")
_EARLIEST, _LATEST = np.datetime64("0001-01-03", "us"), np.datetime64("9999-12-29", "us")
_SPELLED_OUT = (
    r"(?i)^(?P<date>.*?)(?:(?:T|[\s,_-]+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d*))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*\(?(?P<zone>[^()]*)\)?)?$"
)
_COMPACT = r"^((?:19|20)\d{6})[T _-]?(\d\d)(\d\d)(\d\d)(\D|$)"
_DOTTED_CLOCK = r"([ T]\d\d?)\.(\d\d)\.(\d\d)(\D|$)"
# Abbreviations that mean one offset the world over. CST, IST and BST do not.
_ABBREVIATIONS = {"wet": "+0", "west": "+1", "cet": "+1", "cest": "+2", "eet": "+2", "eest": "+3"}
_ABBREVIATIONS |= {"est": "-5", "edt": "-4", "mst": "-7", "mdt": "-6", "pdt": "-7"}


@dataclass
class Times:
    """A column of instants: UTC datetime64[us], with NaT where there is none."""

    at: np.ndarray
    offset_min: Any = None
    is_zone_assumed: Any = False
    is_at_clock_change: Any = False
    has_clock: Any = True

    def problems(self) -> dict[str, np.ndarray]:
        is_absent = np.isnat(self.at)
        return {
            "a local time that a clock change skips or repeats": is_absent & self.is_at_clock_change,
            "no readable time": is_absent,
            "a date without a time of day": ~is_absent & np.logical_not(self.has_clock),
        }


def from_unix(counts: np.ndarray, microseconds_each: float) -> np.ndarray:
    """Instants from a float array of Unix seconds (1e6), milliseconds (1e3) and so on."""
    is_sound = np.abs(counts) < 2.5e17 / microseconds_each
    whole, fraction = np.divmod(np.where(is_sound, counts, 0), 1)
    if microseconds_each >= 1:
        microseconds = whole.astype(np.int64) * int(microseconds_each)
    else:
        microseconds = np.rint(whole * microseconds_each).astype(np.int64)
    at = (microseconds + np.rint(fraction * microseconds_each).astype(np.int64)).view("datetime64[us]")
    return np.where(is_sound & (at > _EARLIEST), at, _NAT)


def localize(wall: np.ndarray, zone: tzinfo) -> np.ndarray:
    """Instants from wall-clock datetime64[us] in a zone. NaT where a clock change skips or repeats the time."""
    if (offset := zone.utcoffset(None)) is not None:
        return wall - np.timedelta64(offset)
    import pandas as pd

    wall = np.where((wall > np.datetime64("1700")) & (wall < np.datetime64("2250")), wall, _NAT)
    local = pd.DatetimeIndex(wall).tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    return local.tz_convert(None).to_numpy().astype("datetime64[us]")


class TimeReader:
    """Reads the times of one file. `assumed_zone` replaces --timezone for a format that defines its own."""

    def __init__(self, options: LoadOptions, assumed_zone: tzinfo | None = None) -> None:
        self._assumed_zone = assumed_zone or options.zone
        self._dates = DateReader(options.date_order)

    def read(self, values: pa.Array, stated_zone: tzinfo | None = None, days_later: Any = 0) -> Times:
        """`stated_zone` is what the column's header says. `days_later` moves the date as written."""
        if pa.types.is_timestamp(values.type):
            at = values.cast(pa.timestamp("us", values.type.tz), safe=False).to_numpy(zero_copy_only=False)
            at = np.where((at > _EARLIEST) & (at < _LATEST), at, _NAT)
            return Times(at) if values.type.tz else self._in_zones(at, None, stated_zone)
        if not pa.types.is_string(values.type):
            is_numeric = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
            if is_numeric and (times := _unix_times(plain_numbers(values), values.null_count)):
                return times
            values = values.cast(pa.string())
        if not np.any(days_later) and (times := _iso_times(values) or self._zoneless_iso_times(values, stated_zone)):
            return times
        return self._read_spelled_out(trimmed(values), stated_zone, days_later)

    def _zoneless_iso_times(self, texts: pa.Array, stated_zone: tzinfo | None) -> Times | None:
        if (pc.min(pc.binary_length(texts)).as_py() or 0) < len("2000-01-01 00:00"):
            return None
        try:
            return self.read(texts.cast(pa.timestamp("us")), stated_zone)
        except pa.ArrowInvalid:
            return None

    def _read_spelled_out(self, texts: pa.Array, stated_zone: tzinfo | None, days_later: Any) -> Times:
        if (is_rounded := matches(texts, r"^\d([.,]\d{0,8})?[eE]\+?(09|1\d)$")).any():
            example = texts[int(is_rounded.argmax())].as_py()
            raise BadInput(f"the time {example!r} has lost digits in a spreadsheet; export it again in full")
        texts = pc.replace_substring_regex(texts, _COMPACT, r"\1 \2:\3:\4\5")
        counts = plain_numbers(pc.replace_substring(texts, ",", "."))
        if times := _unix_times(counts, texts.null_count):
            return times
        texts = pc.replace_substring_regex(texts, "[\xa0\u202f]", " ")
        texts = pc.replace_substring_regex(texts, _DOTTED_CLOCK, r"\1:\2:\3\4")
        parts = dict(
            zip(
                ("date", "hour", "minute", "second", "fraction", "half", "zone"),
                pc.extract_regex(texts, _SPELLED_OUT).flatten(),
                strict=True,
            )
        )
        unix_at = _unix_instants(counts)
        is_serial = (counts > 20_000) & (counts < 80_000)
        dates = self._dates.read(pc.if_else(pa.array(is_serial | ~np.isnat(unix_at)), None, parts["date"]))
        wall = dates.to_numpy(zero_copy_only=False).astype("datetime64[us]") + _time_of_day(parts)
        # Spreadsheets keep a float of days, which must be rounded or 11:30 becomes 11:29:59.999.
        milliseconds = np.rint(np.where(is_serial, counts, 0) * 86_400_000).astype("timedelta64[ms]")
        wall = np.where(is_serial, np.datetime64(SPREADSHEET_DAY_ZERO, "us") + milliseconds, wall)
        wall = wall + np.asarray(days_later, np.int64).astype("timedelta64[D]")
        times = self._in_zones(np.where((wall > _EARLIEST) & (wall < _LATEST), wall, _NAT), parts["zone"], stated_zone)
        times.at = np.where(np.isnat(unix_at), times.at, unix_at)
        times.has_clock = mask(pc.not_equal(parts["hour"], "")) | (is_serial & (counts % 1 > 0)) | ~np.isnat(unix_at)
        return times

    def _in_zones(self, wall: np.ndarray, zone_names: pa.Array | None, stated_zone: tzinfo | None) -> Times:
        zones = pc.dictionary_encode(pa.repeat("", len(wall)) if zone_names is None else zone_names.fill_null(""))
        times = Times(np.full(len(wall), _NAT), np.full(len(wall), np.nan), np.zeros(len(wall), bool))
        times.is_at_clock_change = np.zeros(len(wall), bool)
        indices, has_wall = zones.indices.to_numpy(), ~np.isnat(wall)
        for index, name in enumerate(zones.dictionary.to_pylist()):
            zone = _written_zone(name) if name else stated_zone or self._assumed_zone
            if not (rows := (indices == index) & has_wall).any():
                continue
            if name and zone is None:
                if re.fullmatch("[A-Z]{2,4}T", name.strip()):
                    raise BadInput(
                        f"the zone {name.strip()!r} is ambiguous or unknown; replace it by an offset such as -06:00"
                    )
                continue
            if zone is None:
                example = np.datetime_as_string(wall[rows][0], "s").replace("T", " ")
                raise BadInput(f"the time {example} has no zone: give --timezone, such as UTC or Europe/Amsterdam")
            times.at[rows] = localize(wall[rows], zone)
            times.is_at_clock_change[rows] = np.isnat(times.at[rows])
            if name or stated_zone:
                times.offset_min[rows] = np.rint((wall[rows] - times.at[rows]) / np.timedelta64(1, "m"))
            else:
                times.is_zone_assumed[rows] = True
        return times


def _written_zone(name: str) -> tzinfo | None:
    # Go and Java add the zone's name to an offset that already says it all.
    name = name.split("[")[0].strip().lower()
    if name.startswith(("+", "-")):
        name = name.split()[0]
    return parse_zone(_ABBREVIATIONS.get(name, name))


def _iso_times(texts: pa.Array) -> Times | None:
    """The quick way, for a column that is wholly ISO 8601 with Z or +hh:mm."""
    try:
        at = texts.cast(INSTANT).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    at = np.where((at > _EARLIEST) & (at < _LATEST), at, _NAT)
    if pc.all(pc.ends_with(texts, "Z")).as_py():
        return Times(at, 0)
    endings = pc.if_else(pc.ends_with(texts, "Z"), "Z", pc.utf8_slice_codeunits(texts, -6))
    offsets = map_distinct(endings, _offset_min, pa.float64())
    return Times(at, offsets.to_numpy(zero_copy_only=False)) if offsets.null_count == texts.null_count else None


def _offset_min(text: str) -> float | None:
    offset = zone.utcoffset(None) if (zone := parse_zone(text)) else None
    return None if offset is None else offset.total_seconds() / 60


def _unix_instants(counts: np.ndarray) -> np.ndarray:
    """Unix time in s, ms, µs or ns. Between 1973 and 2128 these cannot be confused."""
    at = np.full(len(counts), _NAT)
    for scale in (1, 1e3, 1e6, 1e9):
        if (rows := (counts >= 1e8 * scale) & (counts < 5e9 * scale)).any():
            at[rows] = from_unix(counts[rows], 1e6 / scale)
    return at


def _unix_times(counts: np.ndarray, n_absent: int) -> Times | None:
    at = _unix_instants(counts)
    return Times(at) if np.isnat(at).sum() == n_absent else None


def _time_of_day(parts: dict[str, pa.Array]) -> np.ndarray:
    def number(texts: pa.Array) -> np.ndarray:
        return pc.utf8_lpad(texts.fill_null(""), 1, "0").cast(pa.int64()).to_numpy()

    hour, minute, second = number(parts["hour"]), number(parts["minute"]), number(parts["second"])
    microsecond = number(pc.utf8_slice_codeunits(pc.utf8_rpad(parts["fraction"], 6, "0"), 0, 6))
    half = pc.utf8_lower(parts["half"])
    has_half = mask(pc.not_equal(half, ""))
    is_sound = np.where(has_half, hour <= 12, (hour < 24) | ((hour == 24) & (minute + second + microsecond == 0)))
    hour = np.where(has_half, hour % 12 + 12 * mask(pc.equal(half, "p")), hour)
    elapsed = (((hour * 60 + minute) * 60 + second) * 1_000_000 + microsecond).astype("timedelta64[us]")
    return np.where(is_sound & (minute < 60) & (second <= 60), elapsed, np.timedelta64("NaT", "us"))
