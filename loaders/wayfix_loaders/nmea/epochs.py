"""One fix per epoch, merged from the sentences that share its time, and the date of each."""

import numpy as np

from wayfix_loaders.load import Load
from wayfix_loaders.nmea.readings import ESTIMATED, MANUAL, MEASURES, NO_FIX, NO_POSITION, READING

EPOCH = np.dtype([*READING.descr, ("n_sentences", np.int64)])
_HOUR_S = 3600


def epoch_starts(readings: np.ndarray) -> np.ndarray:
    """The index of each epoch's first sentence."""
    is_start = np.diff(readings["second_of_day"], prepend=-1) != 0
    # A tracker that reports once a day repeats its time of day.
    dated = np.flatnonzero(~np.isnan(readings["day"]))
    is_same_time = np.diff(np.cumsum(is_start)[dated]) == 0
    is_same_type = np.diff(readings["type"][dated]) == 0
    is_start[dated[1:][is_same_time & is_same_type & (np.diff(readings["day"][dated]) != 0)]] = True
    return np.flatnonzero(is_start)


def merge(load: Load, readings: np.ndarray) -> np.ndarray:
    """The epochs that have a fix or a trustworthy date. Those with only a date have no sentences to account for."""
    starts = epoch_starts(readings)
    epoch_of = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(readings)))
    status = np.maximum.reduceat(readings["status"], starts)
    has_fix = status >= ESTIMATED
    # Phone chipsets call measured fixes manual in GGA, so such a sentence counts when another of its epoch is valid.
    is_used = has_fix[epoch_of] & (readings["status"] != NO_FIX)
    _, firsts = np.unique((epoch_of << 24 | readings["type"])[is_used], return_index=True)
    load.pass_over("a second sentence of one type and time", int(is_used.sum()) - len(firsts))
    load.pass_over("a sentence without a fix", int((~is_used).sum()))
    is_first = np.zeros(len(readings), bool)
    is_first[np.flatnonzero(is_used)[firsts]] = True

    def first_known(column: str, is_eligible: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(is_eligible & ~np.isnan(readings[column]))
        rows = rows[np.diff(epoch_of[rows], prepend=-1) != 0]
        values = np.full(len(starts), np.nan)
        values[epoch_of[rows]] = readings[column][rows]
        return values

    n_digits = np.where(is_first & (readings["status"] >= MANUAL), readings["n_digits"], -1)
    is_most_precise = (n_digits >= 0) & (n_digits == np.maximum.reduceat(n_digits, starts)[epoch_of])
    epochs = np.zeros(len(starts), EPOCH)
    for column in ("line_number", "second_of_day"):
        epochs[column] = readings[column][starts]
    for column in MEASURES:
        epochs[column] = first_known(column, is_first)
    epochs["lon"], epochs["lat"] = first_known("lon", is_most_precise), first_known("lat", is_most_precise)
    # A receiver without a fix reports its start-up date, which must not date anything.
    epochs["day"] = first_known("day", is_first | (status == NO_POSITION)[epoch_of])
    is_estimated = np.logical_or.reduceat(is_first & (readings["status"] == ESTIMATED), starts)
    epochs["status"] = np.where(is_estimated, ESTIMATED, status)
    for column in ("lacks_checksum", "is_date_unverified"):
        epochs[column] = np.logical_or.reduceat(is_first & readings[column], starts)
    epochs["n_sentences"] = np.add.reduceat(is_first.astype(np.int64), starts)
    return epochs[has_fix | ~np.isnan(epochs["day"])]


def days_of(second_of_day: np.ndarray, known_days: np.ndarray) -> np.ndarray:
    """Every epoch's day, counted from the nearest epoch whose day is known. At least one must be."""
    steps = np.diff(second_of_day, prepend=second_of_day[0])
    # A sentence that arrives late at midnight steps a day back, and the next one forward again.
    midnights = np.cumsum((steps < -12 * _HOUR_S).astype(int) - (steps > 24 * _HOUR_S - 60))
    elapsed = np.cumsum(np.abs(steps + np.diff(midnights, prepend=0) * 24 * _HOUR_S))
    known = np.flatnonzero(~np.isnan(known_days))
    later = np.searchsorted(known, np.arange(len(known_days)))
    before, after = known[np.maximum(later - 1, 0)], known[np.minimum(later, len(known) - 1)]
    nearest = np.where(np.abs(elapsed - elapsed[before]) < np.abs(elapsed[after] - elapsed), before, after)
    return known_days[nearest] + midnights - midnights[nearest]
