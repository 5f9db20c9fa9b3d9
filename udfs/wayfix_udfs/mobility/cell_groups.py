"""Which cells serve one place (Ray 2007): those a few links apart in the device's own graph, or visited alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov

from wayfix_udfs.arrays import Ints
from wayfix_udfs.mobility.routines import DAY_S, HOUR_S
from wayfix_udfs.mobility.runs import run_starts
from wayfix_udfs.packed import Floats
from wayfix_udfs.surface import apart_m

# A record speaks for the time up to halfway to its neighbours, but for no longer than this on either side.
LONGEST_REACH_S = 6 * HOUR_S
SHORTEST_DWELL_S = HOUR_S
# A change that is undone this soon is the phone flipping between cells, not a journey.
LONGEST_FLIP_S = 1800
FEWEST_FLIPS = 2
# The test passes any two small samples, and fails any two large ones, so the size of the difference counts too.
FEWEST_HOURS_TO_COMPARE = 8
LARGE_DIFFERENCE = 0.35
# Cells that are merely visited alike must lie within this many times the distance to the nearest other mast.
NEIGHBOURHOOD_SPACINGS, LEAST_NEIGHBOURHOOD_M = 3.0, 1500.0
SAME_MAST_M = 100.0

# The hops between pairs of the given cells, from the two ends of each link.
HopCounter = Callable[[list[int], list[int], list[int]], dict[tuple[int, int], int]]


@dataclass
class Records:
    """One device's serving cells, numbered from 0, at distinct rising times."""

    cells: Ints
    times_s: Floats
    masts: Floats  # Earth-centred, by cell; NaN where unknown.

    @cached_property
    def spans_s(self) -> tuple[Floats, Floats]:
        reach_s = np.minimum(np.diff(self.times_s) / 2, LONGEST_REACH_S)
        return self.times_s - np.append(0, reach_s), self.times_s + np.append(reach_s, 0)

    @cached_property
    def dwell_s(self) -> Floats:
        return np.bincount(self.cells, self.spans_s[1] - self.spans_s[0]).astype(float)

    @cached_property
    def links(self) -> Ints:
        """A row per pair of cells that followed one another: both cells, their changes, and how many were flips."""
        entries = run_starts(self.cells)[1:]
        before, after = self.cells[entries - 1], self.cells[entries]
        is_flip = np.zeros(len(entries), bool)
        is_soon = self.times_s[entries[1:]] - self.times_s[entries[:-1] - 1] <= LONGEST_FLIP_S
        is_flip[:-1] = is_soon & (after[1:] == before[:-1])
        n_cells = len(self.masts)
        pairs, link = np.unique(np.minimum(before, after) * n_cells + np.maximum(before, after), return_inverse=True)
        return np.column_stack([*np.divmod(pairs, n_cells), np.bincount(link), np.bincount(link, is_flip)]).astype(int)

    def visits_s(self, cell: int) -> Floats:
        """One record for each hour in which the cell was used, since records minutes apart are not independent."""
        times_s = self.times_s[self.cells == cell]
        return times_s[run_starts(times_s // HOUR_S)]

    def is_out_of_reach(self, anchor: int, cell: int) -> bool:
        distances_m = apart_m(self.masts, self.masts[anchor])
        spacing_m = distances_m[distances_m > SAME_MAST_M].min(initial=np.inf)
        return bool(distances_m[cell] > max(NEIGHBOURHOOD_SPACINGS * spacing_m, LEAST_NEIGHBOURHOOD_M))


class Member(NamedTuple):
    cell: int
    anchor: int  # The group's cell with the longest dwell.
    joined_by: str
    hops: int | None = None
    p_value: float | None = None


def ks_statistic(first: Floats, second: Floats) -> float:
    both = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(sample), both, "right") / len(sample) for sample in (first, second)]
    return float(np.abs(below[0] - below[1]).max())


def compare_visits(first_s: Floats, second_s: Floats) -> tuple[float, float]:
    """The largest Kolmogorov-Smirnov statistic, and its asymptotic p-value with Bonferroni's correction.

    Times of day are compared from two origins, since a day has no natural start. Dates tell two homes apart.
    """
    views = [(first_s, second_s), *(((first_s + s) % DAY_S, (second_s + s) % DAY_S) for s in (0, DAY_S / 2))]
    difference = max(ks_statistic(*view) for view in views)
    size = len(first_s) * len(second_s) / (len(first_s) + len(second_s))
    return difference, min(len(views) * float(kolmogorov(difference * np.sqrt(size))), 1.0)


def group_cells(
    records: Records, count_hops: HopCounter, min_dwell_share: float, max_hops: int, ks_level: float
) -> list[Member]:
    """The candidates by falling dwell. Each is measured against an anchor, so groups cannot creep along roads."""
    dwell_s = records.dwell_s
    ranked = np.argsort(-dwell_s, kind="stable")
    candidates = ranked[dwell_s[ranked] >= max(min_dwell_share * dwell_s.sum(), SHORTEST_DWELL_S)].tolist()
    flips = records.links[records.links[:, 3] >= FEWEST_FLIPS]
    hops = count_hops(flips[:, 0].tolist(), flips[:, 1].tolist(), candidates) if len(flips) and candidates else {}
    visits_s = {cell: records.visits_s(cell) for cell in candidates}

    def join(cell: int, anchor: int) -> Member | None:
        difference, p_value = compare_visits(visits_s[cell], visits_s[anchor])
        n_hops = hops.get((anchor, cell))
        if n_hops is not None and n_hops <= max_hops and (difference < LARGE_DIFFERENCE or p_value >= ks_level):
            return Member(cell, anchor, "hops", n_hops, p_value)
        is_testable = min(len(visits_s[cell]), len(visits_s[anchor])) >= FEWEST_HOURS_TO_COMPARE
        is_alike = is_testable and p_value >= ks_level and difference < LARGE_DIFFERENCE
        if is_alike and not records.is_out_of_reach(anchor, cell):
            return Member(cell, anchor, "visits", n_hops, p_value)
        return None

    members: list[Member] = []
    for cell in candidates:
        options = [option for each in members if each.cell == each.anchor and (option := join(cell, each.anchor))]
        best = min(options, key=lambda option: (option.joined_by != "hops", -(option.p_value or 0)), default=None)
        members.append(best or Member(cell, cell, "anchor"))
    return members
