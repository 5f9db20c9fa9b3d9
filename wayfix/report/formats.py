"""How values are written in the report. Each is also a template filter, and writes NULL as a dash."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import wraps
from typing import Any

Format = Callable[[Any], str]

FILTERS: dict[str, Format] = {}


def _format(write: Format) -> Format:
    @wraps(write)
    def write_or_dash(value: Any) -> str:
        return "–" if value is None else write(value)

    FILTERS[write.__name__] = write_or_dash
    return write_or_dash


@_format
def text(value: Any) -> str:
    return str(value)


@_format
def count(value: float) -> str:
    return f"{value:,.0f}"


@_format
def number(value: float) -> str:
    """About three significant digits, and never an exponent."""
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


@_format
def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


@_format
def hours(seconds: float) -> str:
    return "{:,}:{:02}".format(*divmod(round(seconds / 60), 60))


@_format
def instant(value: datetime) -> str:
    return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"
