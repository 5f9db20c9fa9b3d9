"""Which place is home and which is work, and from when to when. All times are local clock seconds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.runs import best_states, run_starts
from wayfix_udfs.packed import Floats

DAY_S, HOUR_S = 86400, 3600
MOST_CANDIDATES = 30
# With the day counting this much beside the night, the home of someone on night shifts still wins.
DAYTIME_WEIGHT = 0.6
# A change needs the votes of about this many whole days; a return within two months makes it an absence.
CHANGE_COST_DAYS = 6.0
LONGEST_ABSENCE_DAYS = 60
FEWEST_NIGHTS = 1.25
SHORTEST_WORKDAY_H = 3.0
LEAST_SHARE_OF_WORKDAYS = 0.3
ENOUGH_WORKDAYS = 8


class Period(NamedTuple):
    place: int
    label: str
    first_day: int  # Days since 1970.
    last_day: int
    n_days: int


def check_workdays(workdays: list[int]) -> None:
    if not workdays or not set(workdays) <= set(range(1, 8)):
        raise ValueError(f"workdays must be ISO weekdays from 1 to 7, got {workdays}")


def is_workday(days: Ints, workdays: list[int]) -> NDArray[np.bool_]:
    return np.isin((days + 3) % 7 + 1, workdays)


def cut_into(starts: Floats, ends: Floats, unit_s: int) -> tuple[Ints, Ints, Floats, Floats]:
    """Spans cut at whole days or hours: the span and the unit of each piece, and its ends within the unit."""
    firsts = (starts // unit_s).astype(np.int64)
    counts = np.maximum(np.ceil(ends / unit_s).astype(np.int64) - firsts, 1)
    span = np.repeat(np.arange(len(starts)), counts)
    unit = firsts[span] + np.arange(len(span)) - np.repeat(np.cumsum(counts) - counts, counts)
    begin = np.clip(starts[span] - unit * unit_s, 0, unit_s)
    return span, unit, begin, np.clip(ends[span] - unit * unit_s, begin, unit_s)


class Diary:
    """Hours by day and place, for the days on which anything was seen."""

    def __init__(self, places: Ints, starts: Floats, ends: Floats) -> None:
        span, day, self._begin, self._end = cut_into(starts, ends, DAY_S)
        self.days, self._day = np.unique(day, return_inverse=True)
        self.places, self._place = np.unique(places[span], return_inverse=True)

    def _hours(self, window: list[float]) -> Floats:
        first, last = window[0] * HOUR_S, window[1] * HOUR_S
        parts = [(first, last)] if first < last else [(first, DAY_S), (0, last)]
        seconds = [np.clip(self._end, *part) - np.clip(self._begin, *part) for part in parts]
        return np.sum(seconds, axis=0) / HOUR_S

    def _by_day(self, hours: Floats, candidates: Ints) -> Floats:
        table = np.zeros((len(self.days), len(candidates)))
        rows = np.isin(self._place, candidates)
        np.add.at(table, (self._day[rows], np.searchsorted(candidates, self._place[rows])), hours[rows])
        return table

    def _candidates(self, hours: Floats) -> Ints:
        return np.sort(np.argsort(-np.bincount(self._place, hours), kind="stable")[:MOST_CANDIDATES])

    def _eras(self, votes: Floats) -> list[tuple[int, slice]]:
        """Who leads the daily votes, and over which rows."""
        leaders = best_states(votes, np.full(len(votes), CHANGE_COST_DAYS))
        starts = run_starts(leaders)
        for index, first in enumerate(starts[1:], 1):
            returns = [row for row in starts[index:] if leaders[row] == leaders[first - 1]]
            if returns and self.days[returns[0]] - self.days[first] <= LONGEST_ABSENCE_DAYS:
                leaders[first : returns[0]] = leaders[first - 1]
        starts = run_starts(leaders)
        return [(leaders[a], slice(a, b)) for a, b in zip(starts, [*starts[1:], len(votes)], strict=True)]

    def _period(self, place: int, label: str, days: Ints) -> Period:
        return Period(int(self.places[place]), label, int(days[0]), int(days[-1]), len(days))

    def homes(self, night: list[float]) -> list[Period]:
        night_h = (night[1] - night[0]) % 24
        at_night, in_all = self._hours(night), self._hours([0, 24])
        night_seen = np.minimum(np.bincount(self._day, at_night) / night_h, 1)
        weighted = at_night + DAYTIME_WEIGHT * (in_all - at_night) * night_seen[self._day]
        candidates = self._candidates(weighted)
        nights = self._by_day(at_night, candidates) / night_h
        votes = self._by_day(weighted, candidates) / (night_h + DAYTIME_WEIGHT * (24 - night_h))
        return [
            self._period(candidates[leader], "home", self.days[rows][votes[rows, leader] > 0])
            for leader, rows in self._eras(votes)
            if nights[rows, leader].sum() >= FEWEST_NIGHTS
        ]

    def workplaces(self, working: list[float], workdays: list[int], homes: list[int]) -> list[Period]:
        hours = self._hours(working) * is_workday(self.days, workdays)[self._day]
        is_seen = np.bincount(self._day, hours) >= SHORTEST_WORKDAY_H
        hours[np.isin(self.places[self._place], homes)] = 0
        candidates = self._candidates(hours)
        at_work = self._by_day(hours, candidates)
        periods = []
        for leader, rows in self._eras(np.minimum(at_work / (2 * SHORTEST_WORKDAY_H), 1)):
            days, seen = self.days[rows][at_work[rows, leader] >= SHORTEST_WORKDAY_H], self.days[rows][is_seen[rows]]
            if len(days) >= max(2, min(ENOUGH_WORKDAYS, LEAST_SHARE_OF_WORKDAYS * len(seen))):
                n_seen_meanwhile = ((seen >= days[0]) & (seen <= days[-1])).sum()
                if len(days) >= LEAST_SHARE_OF_WORKDAYS * n_seen_meanwhile:
                    periods.append(self._period(candidates[leader], "work", days))
        return periods


def check_hours(name: str, hours: list[float]) -> None:
    if len(hours) != 2 or None in hours or not all(0 <= hour <= 24 for hour in hours) or hours[0] % 24 == hours[1] % 24:
        raise ValueError(f"{name} must be two different hours from 0 to 24, got {hours}")


def label_places(
    places: list[int],
    starts: list[float],
    ends: list[float],
    night_hours: list[float],
    work_hours: list[float],
    workdays: list[int],
) -> list[Period]:
    check_hours("night_hours", night_hours)
    check_hours("work_hours", work_hours)
    check_workdays(workdays)
    if (
        not len(places) == len(starts) == len(ends)
        or None in places
        or not np.isfinite(np.array([starts, ends], float)).all()
    ):
        raise ValueError("places, local_starts and local_ends must be equally long, without NULLs")
    seen_h = sum(max(end - start, 0) for start, end in zip(starts, ends, strict=True)) / HOUR_S
    if seen_h < min((night_hours[1] - night_hours[0]) % 24, SHORTEST_WORKDAY_H):  # Less than any label takes.
        return []
    diary = Diary(np.array(places), np.array(starts), np.array(ends))
    homes = diary.homes(night_hours)
    return homes + diary.workplaces(work_hours, workdays, [home.place for home in homes])
