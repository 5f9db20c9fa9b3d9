"""What the user says about the files of a load."""

import re
from dataclasses import asdict, dataclass
from datetime import UTC, date, timedelta, timezone, tzinfo
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from wayfix_loaders.errors import BadInput

DEFAULT_SUBJECT = "default"
DATE_ORDERS = ("dmy", "mdy", "ymd")

_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?([0-5]\d))?(?::00)?")


@cache
def _zone_names() -> dict[str, str]:
    # "localtime" would let the host's zone in.
    return {name.lower(): name for name in available_timezones() if name != "localtime"}


def parse_zone(text: str) -> tzinfo | None:
    """The zone for an IANA name, UTC, or an offset such as +02:00. None for anything else."""
    text = text.strip().lower().replace("−", "-")
    if text in ("z", "utc", "gmt"):
        return UTC
    if (offset := _OFFSET.fullmatch(text)) and int(offset[2]) <= 14:
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    return ZoneInfo(_zone_names()[text]) if text in _zone_names() else None


@dataclass(frozen=True, kw_only=True)
class LoadOptions:
    """The options of `wayfix load`."""

    subject: str | None = None
    device: str | None = None
    is_reference: bool = False
    timezone: str | None = None
    date_order: str | None = None
    first_date: date | None = None
    week_rollovers: int = 0
    # The text of a column mapping, so that the load's record holds the mapping itself.
    mapping: str | None = None
    crs: str | None = None
    is_simulated: bool = False

    def __post_init__(self) -> None:
        if self.timezone is not None and parse_zone(self.timezone) is None:
            raise BadInput(f"--timezone {self.timezone!r} is unknown: give Europe/Amsterdam, UTC, +02:00 or the like")
        if self.date_order not in (None, *DATE_ORDERS):
            raise BadInput(f"--date-order {self.date_order!r} is not one of {', '.join(DATE_ORDERS)}")
        for option, name in (("--subject", self.subject), ("--device", self.device)):
            if name is not None and (not name or name != name.strip()):
                raise BadInput(f"{option} must be a name without spaces around it, not {name!r}")

    @property
    def zone(self) -> tzinfo | None:
        return parse_zone(self.timezone) if self.timezone else None

    def stated(self) -> dict[str, Any]:
        """The options that differ from the defaults, as JSON values."""
        stated = {name: value for name, value in asdict(self).items() if value}
        if self.subject == DEFAULT_SUBJECT:
            del stated["subject"]
        if self.first_date:
            stated["first_date"] = self.first_date.isoformat()
        return stated
