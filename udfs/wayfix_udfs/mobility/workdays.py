"""Places labelled by comparing the usual workday with a stated routine (Ray 2007). Times are local clock seconds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.routines import DAY_S, HOUR_S, Diary, cut_into, is_workday
from wayfix_udfs.packed import Floats

LABELS = ("home", "work", "spare_time")
HOURS = np.roll(np.arange(24), -3)  # A routine starts at 03:00, when nearly everybody is at home.
# Hours are smoothed with a triangle, which widens where records are few, as at night in call records.
SMOOTHING_WIDTHS_H = range(2, 8)
# A place that leads for less is a stop on the way, and cannot be home or work.
FEWEST_LEADING_HOURS = 3
FEWEST_WORKDAYS = 2
# In the workday a record counts only this far, or two calls from work would put the night between them there too.
WITNESSED_S = HOUR_S
# The usual day, by which a move or a change of job is noticed.
NIGHT_HOURS, WORK_HOURS = [22.0, 6.0], [9.0, 17.0]
MIDDLE_OF_TIME_AT_HOME_H = 1.0


class Role(NamedTuple):
    label: str
    first_day: int  # Days since 1970.
    last_day: int
    hours: list[int]  # In which the place leads the smoothed workday.


def workday_sequence(places: Ints, hours: Ints, seconds: Floats) -> list[tuple[int, int]]:
    """Each hour near which anything was seen, in the routine's order, with the place that leads it."""
    dwell_s = np.zeros((24, places.max() + 1))
    np.add.at(dwell_s, (hours % 24, places), seconds)
    sequence = []
    for hour in HOURS.tolist():
        apart_h = np.abs((np.arange(24) - hour + 12) % 24 - 12)
        for width_h in SMOOTHING_WIDTHS_H:
            smoothed_s = np.maximum(1 - apart_h / width_h, 0) @ dwell_s
            if smoothed_s.sum() >= dwell_s.sum() / 24:
                break
        if smoothed_s.any():
            sequence.append((hour, int(smoothed_s.argmax())))
    return sequence


def label_sequence(leaders: list[int], routine: list[str]) -> dict[int, str]:
    """The places of an hourly sequence take the routine's labels in turn. A place keeps its first label."""
    labels: dict[int, str] = {}
    unused = [label for turn, label in enumerate(routine) if label == "spare_time" or label not in routine[:turn]]
    for place in dict.fromkeys(leaders):
        takes_turn = unused and (unused[0] == "spare_time" or leaders.count(place) >= FEWEST_LEADING_HOURS)
        labels[place] = unused.pop(0) if takes_turn else "spare_time"
    return labels


def _change_days(places: Ints, starts: Floats, ends: Floats, workdays: list[int]) -> Iterator[int]:
    diary = Diary(places, starts, ends)
    homes = diary.homes(NIGHT_HOURS)
    for periods in homes, diary.workplaces(WORK_HOURS, workdays, [home.place for home in homes]):
        yield from (period.first_day for period in periods[1:])


def find_roles(
    places: Ints, times: Floats, starts: Floats, ends: Floats, routine: list[str], workdays: list[int]
) -> dict[int, Role]:
    """The role of each place that leads some hour. The times before and after a move are labelled apart."""
    nearby = np.maximum(starts, times - WITNESSED_S), np.minimum(ends, times + WITNESSED_S)
    span, hours, begin, end = cut_into(*nearby, HOUR_S)
    days = hours // 24
    eras = np.searchsorted(sorted(_change_days(places, starts, ends, workdays)), days, "right")
    roles: dict[int, Role] = {}
    for era in np.unique(eras):
        rows = (eras == era) & is_workday(days, workdays)
        if len(np.unique(days[rows])) < FEWEST_WORKDAYS:
            continue
        sequence = workday_sequence(places[span[rows]], hours[rows], (end - begin)[rows])
        for place, label in label_sequence([leader for _, leader in sequence], routine).items():
            seen = days[(eras == era) & (places[span] == place)]
            role = Role(label, int(seen.min()), int(seen.max()), [hour for hour, leader in sequence if leader == place])
            if place not in roles or roles[place].label == "spare_time":
                roles[place] = role
            elif roles[place].label == label:
                roles[place] = role._replace(first_day=roles[place].first_day)
    return roles


def guess_utc_offset_s(places: Ints, starts: Floats, ends: Floats, workdays: list[int]) -> float:
    """From UTC spans: the whole hours that make night of the time spent where the days off are spent."""
    span, hours, begin, end = cut_into(starts, ends, HOUR_S)
    home = np.bincount(places[span], (end - begin) * np.where(is_workday(hours // 24, workdays), 0.01, 1)).argmax()
    at_home_s = (end - begin) * (places[span] == home)
    middle_h = np.angle((at_home_s * np.exp(2j * np.pi * (hours % 24 + 0.5) / 24)).sum()) * 24 / (2 * np.pi)
    return (round(MIDDLE_OF_TIME_AT_HOME_H - middle_h) * HOUR_S + DAY_S / 2) % DAY_S - DAY_S / 2
