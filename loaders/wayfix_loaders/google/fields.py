"""Single values in Google's JSON, whose spelling changes from export to export. Anything unexpected reads as absent."""

import math
import re
from typing import Any

from wayfix_loaders.claims import Position
from wayfix_loaders.source import Source
from wayfix_loaders.values.numbers import from_e7

NOWHERE: Position = (math.nan, math.nan, False)

_LAT_LNG = re.compile(
    r"\s*(?:geo:)?\s*([+-]?\d+(?:\.\d*)?(?:[eE]-?\d+)?)\s*°?\s*,\s*([+-]?\d+(?:\.\d*)?(?:[eE]-?\d+)?)\s*°?\s*"
)
_E7_SPELLINGS = (("latitudeE7", "longitudeE7"), ("latE7", "lngE7"), ("centerLatE7", "centerLngE7"))


def has_key(source: Source, *keys: str) -> bool:
    """Whether a file starts as a JSON object with one of these keys."""
    is_object = source.head_text[:1000].lstrip().startswith("{")
    return is_object and re.search(rf'"({"|".join(keys)})"\s*:\s*[\[{{]', source.head_text) is not None


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value


def items(value: Any, *keys: str) -> list[Any]:
    found = dig(value, *keys)
    return found if type(found) is list else []


def number(value: Any) -> float:
    """NaN when absent. The iOS export quotes its numbers."""
    try:
        result = math.nan if value is None or type(value) is bool else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return result if math.isfinite(result) else math.nan


def whole_number(value: Any, lowest: int, highest: int) -> int | None:
    return int(found) if lowest <= (found := number(value)) <= highest else None


def text(value: Any) -> str | None:
    value = int(value) if type(value) is float and value.is_integer() else value
    # PostgreSQL cannot store NUL.
    return (str(value).replace("\0", "\ufffd") or None) if type(value) in (str, int) else None


def truth(value: Any) -> bool | None:
    return value if type(value) is bool else None


def enum(value: Any) -> str | None:
    """One spelling for inVehicle, "in vehicle" and IN_VEHICLE."""
    if (name := text(value)) is None:
        return None
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s-]+", "_", name.strip()).upper().removeprefix("TYPE_")


def position(value: Any) -> Position:
    """Longitude, latitude, and whether an overflow was undone, from any of the spellings of a point."""
    if type(value) is str:
        found = _LAT_LNG.fullmatch(value)
        return (float(found[2]), float(found[1]), False) if found else NOWHERE
    if type(value) is not dict:
        return NOWHERE
    for lat_key, lon_key in _E7_SPELLINGS:
        if lat_key in value:
            lon, lat = number(value.get(lon_key)), number(value[lat_key])
            (lon, lon_overflowed), (lat, lat_overflowed) = from_e7(lon), from_e7(lat)
            return lon, lat, lon_overflowed or lat_overflowed
    return position(value.get("latLng") or value.get("LatLng") or value.get("point"))


def has_one_tag(source: Source, key: str) -> bool:
    """Whether all records that name a device name the same one. 0 names none."""
    start = rb'"%s"\s*:\s*"?' % key.encode()
    first = source.search(start + rb'(-?[1-9]\d*)[\s",}]')
    return first is None or source.search(start + rb'(?!%s[\s",}])-?[1-9]\d*[\s",}]' % first[1]) is None
