"""Numbers and coordinates. Absent and unreadable values are NaN."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.values.text import map_distinct, matches, without_placeholders

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# 1,234 and 1.234 could be thousands.
_PROVES_MARK = re.compile(r"\s*[+-]?(?![1-9]\d{0,2}[.,]\d{3}\s*$)\d+([.,])\d+\s*")
_PART = r"(\d+(?:\.\d*)?)"
_ANGLE = re.compile(
    rf"([NSEW])? ?([+-])?{_PART} ?[°º:]? ?(?:(?<=[°º: ]){_PART} ?['′’:]? ?(?:(?<=['′’: ]){_PART} ?(?:\"|″|”|'')?)?)? ?([NSEW])?"  # noqa: E501, RUF001
)


def _in_thousands(separator: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+$"


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The one decimal mark that a sample of cells proves. None if it shows both or neither."""
    marks = {number[1] for number in map(_PROVES_MARK.fullmatch, cells) if number}
    return marks.pop() if len(marks) == 1 else None


def _floats(values: pa.Array) -> np.ndarray:
    floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(floats), floats, np.nan)


def plain_numbers(values: pa.Array) -> np.ndarray:
    """Numbers as programs write them."""
    try:
        return _floats(values)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
        return _floats(pc.if_else(pc.match_substring_regex(texts, _PLAIN), texts, None))


def _tidied(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.replace_substring(without_placeholders(texts), "−", "-"), "^'", "")


def numbers(values: pa.Array, mark: str | None = ".", unit: str = "") -> np.ndarray:
    """Numbers as people write them: with decimal commas, thousands separators, or the expected `unit` behind."""
    if not pa.types.is_string(values.type):
        return plain_numbers(values)
    if mark != ",":
        try:
            return _floats(values)
        except pa.ArrowInvalid:
            pass
    texts = _tidied(values)
    if unit:
        texts = pc.replace_substring_regex(texts, rf"(?i)\s*{re.escape(unit)}$", "")
    texts = pc.replace_substring_regex(texts, "\\b[ '\xa0\u202f\u2019](\\d{3})", r"\1")
    if mark is None and (is_ambiguous := matches(texts, r"^[+-]?[1-9]\d{0,2},\d{3}$")).any():
        example = texts[int(is_ambiguous.argmax())].as_py()
        raise BadInput(f"the comma in {example!r} could mark decimals or thousands; write numbers with a decimal point")
    for separator, other in ((",", "."), (".", ",")):
        is_grouped = matches(texts, rf"^[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+[{other}]\d+$")
        if mark == other:
            is_grouped |= matches(texts, _in_thousands(separator))
        texts = pc.if_else(pa.array(is_grouped), pc.replace_substring(texts, separator, ""), texts)
    return plain_numbers(pc.replace_substring(texts, ",", "."))


def degrees(values: pa.Array, hemispheres: str) -> np.ndarray:
    """Latitudes (`hemispheres` "NS") or longitudes ("EW"): decimal, or with a letter, minutes and seconds."""
    if not pa.types.is_string(values.type):
        return plain_numbers(values)
    try:
        return _floats(values)
    except pa.ArrowInvalid:
        texts = pc.replace_substring(_tidied(values), ",", ".")
    result = plain_numbers(texts)
    others = pc.if_else(pa.array(np.isnan(result)), texts, None)
    angles = map_distinct(others, lambda text: _angle(text, hemispheres), pa.float64())
    return np.where(np.isnan(result), _floats(angles), result)


def _angle(text: str, hemispheres: str) -> float | None:
    if len(text) > 60 or not (angle := _ANGLE.fullmatch(text.upper())):
        return None
    before, sign, whole, minutes, seconds, after = (part or "" for part in angle.groups())
    letter = before + after
    is_malformed = (minutes and "." in whole) or (seconds and "." in minutes) or (letter and sign == "-")
    if is_malformed or letter not in ("", *hemispheres) or max(float(minutes or 0), float(seconds or 0)) >= 60:
        return None
    size = float(whole) + float(minutes or 0) / 60 + float(seconds or 0) / 3600
    return -size if sign == "-" or letter in ("S", "W") else size


def from_e7(values: Any) -> tuple[Any, Any]:
    """Degrees from degrees × 10^7, and which were negative numbers written as unsigned 32-bit ones."""
    has_overflowed = (values > 1_800_000_000) & (values < 2**32)
    return (values - has_overflowed * 2**32) / 1e7, has_overflowed
