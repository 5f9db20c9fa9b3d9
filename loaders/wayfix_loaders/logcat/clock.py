"""Instants from a log's stamps, which are the device's local clock, mostly without a year or zone."""

import bisect
import contextlib
import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.options import parse_zone

STAMP = r"(?:(\d{4})-)?(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)\.(\d{3,9})(?: ([+-]\d{4}))?\s"

_STAMP = re.compile(STAMP)
_NETWORK_TIME = re.compile(r"NITZ_TIME_RECEIVED (\d\d/\d\d/\d\d,\d\d:\d\d:\d\d)([+-]\d\d?)\b")
_REPORT_DATE = re.compile(r"== dumpstate: (\d{4}-\d\d-\d\d)")
_ZONE_SETTING = re.compile(r"\[persist\.sys\.timezone\]: \[([\w/+-]+)\]")
_HALF_A_YEAR = timedelta(183)
# Threads and buffers write a little out of order.
_JUMP = timedelta(minutes=1)
_CLOCK_ERROR_WORTH_A_NOTE = timedelta(seconds=5)
_CLOCK_ERROR_OF_ANOTHER_ZONE = timedelta(minutes=10)


@dataclass
class Moment:
    """`at` is None if the line has no usable time. In the hour that a clock change repeats there are two `readings`."""

    at: datetime | None = None
    offset_min: int | None = None
    flags: set[str] = field(default_factory=set)
    readings: tuple[datetime, datetime] | None = None


class Clock:
    """`learn` from the whole log first, then `read` its lines in order."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._zone, self._zone_source = load.options.zone, "--timezone"
        self._near_date, self._year_source = load.options.first_date, "--date"
        self._network_offsets: list[tuple[int, tzinfo]] = []
        self._latest: datetime | None = None
        self._has_jumped = self._has_been_wrong = False

    def learn(self, line_number: int, line: str) -> None:
        with contextlib.suppress(ValueError):
            if (report := _REPORT_DATE.match(line)) and self._near_date is None:
                self._near_date, self._year_source = date.fromisoformat(report[1]), "the bug report's header"
            elif (setting := _ZONE_SETTING.match(line)) and self._zone is None:
                self._zone, self._zone_source = parse_zone(setting[1]), "the bug report's settings"
            elif network := _NETWORK_TIME.search(line):
                at = datetime.strptime(network[1], "%y/%m/%d,%H:%M:%S").replace(tzinfo=UTC)
                self._learn_network_time(
                    line_number, line, at.astimezone(timezone(timedelta(minutes=15 * int(network[2]))))
                )

    def _learn_network_time(self, line_number: int, line: str, network_at: datetime) -> None:
        if self._near_date is None:
            self._near_date, self._year_source = network_at.date(), "the network's time (NITZ)"
        if not (stamp := _STAMP.match(line)) or not (wall := _wall(stamp, network_at.date())):
            return
        error = wall - network_at.replace(tzinfo=None)
        # A phone that is set to another zone than its network's says nothing about its own.
        if abs(error) < _CLOCK_ERROR_OF_ANOTHER_ZONE:
            self._network_offsets.append((line_number, network_at.tzinfo or UTC))
        if abs(error) > _CLOCK_ERROR_WORTH_A_NOTE and not self._has_been_wrong:
            self._has_been_wrong = True
            self._load.note(
                f"At line {line_number} the device's clock was {error.total_seconds():+,.0f} s from the network's local"
                " time. Times were not corrected."
            )

    def read(self, line_number: int, line: str) -> Moment:
        if not (stamp := _STAMP.match(line)):
            return Moment(flags={"no_time"})
        needs = ["the year with --date YYYY-MM-DD (a date in or near the log)"] * (not (stamp[1] or self._near_date))
        zone = parse_zone(stamp[8]) if stamp[8] else self._zone_at(line_number)
        needs += ["the device's zone with --timezone"] * (zone is None and not stamp[8])
        if needs:
            raise BadInput(f"line {line_number} has the time {stamp[0].strip()}: give {' and '.join(needs)}")
        if zone is None or (wall := _wall(stamp, self._near_date)) is None:
            return Moment(flags={"no_time"})
        is_far_off = not stamp[1] and abs(wall.date() - (self._near_date or date.min)) > timedelta(14)
        if wall.year < 2008 or (is_far_off and (wall.month, wall.day) in ((1, 1), (12, 31))):
            return Moment(flags={"clock_not_set"})
        moment = Moment()
        if not stamp[1]:
            moment.flags.add("inferred_date")
            self._load.note(f"The year is from {self._year_source}.")
        if stamp[8]:
            moment.offset_min = (zone.utcoffset(None) or timedelta()) // timedelta(minutes=1)
        else:
            moment.flags.add("assumed_zone")
            self._load.note(f"The zone is from {self._zone_source if self._zone else 'the network (NITZ)'}.")
        earlier, later = (wall.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if earlier == later:
            moment.at = earlier
            self._check_order(line_number, moment, earlier)
        else:
            moment.flags.add("clock_change")
            moment.readings = (earlier, later) if earlier < later else None
        return moment

    def start_buffer(self) -> None:
        """A bug report holds one buffer after another, each from its own start."""
        self._latest = None

    def _zone_at(self, line_number: int) -> tzinfo | None:
        if self._zone or not self._network_offsets:
            return self._zone
        latest = bisect.bisect(self._network_offsets, line_number, key=lambda entry: entry[0]) - 1
        return self._network_offsets[max(latest, 0)][1]

    def _check_order(self, line_number: int, moment: Moment, at: datetime) -> None:
        if self._latest and at < self._latest - _JUMP:
            moment.flags.add("clock_jump")
            if not self._has_jumped:
                self._load.note(f"The clock jumps back at line {line_number}; each such row has the flag clock_jump.")
            self._has_jumped = True
        self._latest = at


def settle_repeated_hour(moments: list[Moment]) -> None:
    """Lines in the hour that occurs twice get a time if the clock is seen to step back exactly once among them."""
    doubtful = [(moment, moment.readings) for moment in moments if moment.readings]
    firsts = [readings[0] for _, readings in doubtful]
    steps = [index for index in range(1, len(firsts)) if firsts[index] < firsts[index - 1] - _JUMP]
    if len(steps) == 1:
        for index, (moment, readings) in enumerate(doubtful):
            moment.at = readings[index >= steps[0]]


def _wall(stamp: re.Match[str], near: date | None) -> datetime | None:
    """The stamp in its own year, else in the one that brings it nearest to a date."""
    month, day, hour, minute, second = map(int, stamp.group(2, 3, 4, 5, 6))
    microsecond = int(stamp[7][:6].ljust(6, "0"))
    for year in [int(stamp[1])] if stamp[1] or near is None else [near.year, near.year - 1, near.year + 1]:
        with contextlib.suppress(ValueError):
            wall = datetime(year, month, day, hour, minute, second, microsecond)  # noqa: DTZ001
            if 1 < year < 9999 and (stamp[1] or near is None or abs(wall.date() - near) <= _HALF_A_YEAR):
                return wall
    return None
