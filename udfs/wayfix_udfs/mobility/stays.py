"""Stays: the sliding window of Li et al. (2008), made to respect claimed radii, silences and stray fixes."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.mobility.silences import DROPOUT, OBSERVED, PARKED, STILL
from wayfix_udfs.mobility.steps import POLAR_LAT, between_m, degree_lengths_m, distance_m, doubt_m, wrap_deg
from wayfix_udfs.packed import LAT, LON, RADIUS, TIME, Floats

# Columns of a stay. FIRST and LAST are fixes seen there; END is the fix at which a sleeping logger woke, or LAST.
FIRST, LAST, END, CENTRE_LON, CENTRE_LAT, ACCURACY, WEIGHT = range(7)

# Coarse fixes prove a stay only once a brisk walk would have left their circles.
BRISK_WALK_MPS = 2.0
FINEST_RADIUS_M = 20.0
# Between two stays at one spot, fixes within this many stay radii are drift rather than a trip.
DRIFT_RADII = 2.5
LONGEST_STRAY_S = 1800.0
# Claimed radii are often too small by about this factor, which must not turn one stay into two and a trip.
UNDERSTATEMENT = 2.5
FEWEST_FIXES_TO_TRUST = 3
TRIES_PER_DURATION = 40
# A device that makes this headway over this long is still arriving, or already leaving.
HEADWAY_MPS, HEADWAY_S = 0.6, 40.0


@njit(cache=True)
def _n_plainly_near(
    fixes: Floats, steps_to: NDArray[np.int8], anchor: Floats, east_m: float, north_m: float, radius_m: float
) -> int:
    """How many fixes in a row a stay takes without a second thought, which is most of a track."""
    lon, lat = anchor[LON], anchor[LAT]
    for fix in range(len(fixes)):
        square_m2 = ((fixes[fix, LON] - lon) * east_m) ** 2 + ((fixes[fix, LAT] - lat) * north_m) ** 2
        if square_m2 >= radius_m**2 or steps_to[fix] != OBSERVED:
            return fix
    return len(fixes)


@njit(cache=True)
def _grow_window(
    track: Floats,
    steps: NDArray[np.int8],
    first: int,
    radius_m: float,
    min_duration_s: float,
    min_parked_s: float,
    count_exit: bool,
) -> tuple[int, bool]:
    """The last fix that keeps near the first one, and whether that lasted long enough to be a stay."""
    anchor, last, is_stay = first, first, False
    east_m, north_m = degree_lengths_m(track[anchor, LAT])
    while True:
        fix = last + 1
        if steps[last] > DROPOUT:
            return last, is_stay
        elapsed_s = track[fix, TIME] - track[first, TIME]
        if steps[last] == DROPOUT:
            is_partly_seen = 3 * (track[last, TIME] - track[first, TIME]) >= elapsed_s
            return last, is_stay or (count_exit and is_partly_seen and elapsed_s >= min_duration_s)
        if steps[last] != OBSERVED:
            is_stay |= elapsed_s >= min_parked_s
            if steps[last] == PARKED:
                return last, is_stay
            anchor, last = last, fix
            continue
        if track[anchor, RADIUS] > radius_m and track[fix, RADIUS] < track[anchor, RADIUS] / 2:
            return last, is_stay  # A much finer fix makes a better anchor; the windows are joined later.
        if abs(track[anchor, LAT]) < POLAR_LAT:
            square_m2 = (wrap_deg(track[fix, LON] - track[anchor, LON]) * east_m) ** 2
            square_m2 += ((track[fix, LAT] - track[anchor, LAT]) * north_m) ** 2
        else:
            square_m2 = between_m(track, anchor, fix) ** 2
        reach_m = doubt_m(track[anchor, RADIUS], track[fix, RADIUS])
        is_long = elapsed_s >= min_duration_s and (reach_m <= radius_m or elapsed_s * BRISK_WALK_MPS >= reach_m)
        reach_m = max(reach_m, radius_m)
        if square_m2 >= reach_m**2:
            if is_long and not is_stay and between_m(track, last, fix) < radius_m:
                return fix, True  # It crept over the edge just as the time was up.
            return last, is_stay or (count_exit and is_long)
        is_stay |= is_long
        last = fix
        if is_stay and not track[anchor, RADIUS] > radius_m and abs(track[anchor, LAT]) < POLAR_LAT:
            last += _n_plainly_near(track[last + 1 :], steps[last:], track[anchor], east_m, north_m, radius_m)


@njit(cache=True)
def _describe(
    track: Floats,
    steps: NDArray[np.int8],
    first: int,
    last: int,
    radius_m: float,
    min_duration_s: float,
    min_parked_s: float,
    stay: Floats,
) -> None:
    """Fill in a stay's centre, and give the fixes of the approach and the departure back to the trips."""
    total = east = north = east_square = north_square = radii = claimed = 0.0
    fixes, first_lon, first_lat = track[first:], track[first, LON], track[first, LAT]  # Counting from 0 is faster.
    n_fixes = last - first + 1
    n_timed = n_fixes if steps[last] == PARKED else n_fixes - 1
    for fix in range(n_fixes):
        weight = (fixes[fix + 1, TIME] - fixes[fix, TIME] if fix < n_timed else 0.0) + 1e-3
        claimed_m = fixes[fix, RADIUS]
        if claimed_m > 0:
            if fix == 0 and first < last and fixes[1, RADIUS] > max(claimed_m, radius_m):
                claimed_m = fixes[1, RADIUS]  # However precise, it may have been taken on the way there.
            if claimed_m > FINEST_RADIUS_M:
                weight *= (FINEST_RADIUS_M / claimed_m) ** 2
            radii += weight * claimed_m
            claimed += weight
        east_deg, north_deg = fixes[fix, LON] - first_lon, fixes[fix, LAT] - first_lat
        if abs(east_deg) > 180:
            east_deg = wrap_deg(east_deg)
        total += weight
        east += weight * east_deg
        north += weight * north_deg
        east_square += weight * east_deg**2
        north_square += weight * north_deg**2
    east, north = east / total, north / total
    lon, lat = wrap_deg(track[first, LON] + east), track[first, LAT] + north
    east_m, north_m = degree_lengths_m(lat)
    variance_m2 = (east_square / total - east**2) * east_m**2 + (north_square / total - north**2) * north_m**2
    core_m = max(2 * math.sqrt(max(variance_m2, 0.0)), radius_m / 5)

    arrived_s, left_s = track[first, TIME], track[last, TIME]
    while first < last and distance_m(lon, lat, track[last, LON], track[last, LAT]) > core_m:
        if steps[last] == PARKED:
            break
        if steps[last - 1] == STILL:
            last -= 1
            break
        if left_s - track[last - 1, TIME] > min_duration_s or track[last - 1, TIME] - arrived_s < min_duration_s:
            break
        last -= 1
    end = last + 1 if steps[last] == STILL or steps[last] == PARKED else last
    shortest_s = min_parked_s if end > last else min_duration_s
    while first < last and distance_m(lon, lat, track[first, LON], track[first, LAT]) > core_m:
        next_s = track[first + 1, TIME]
        if steps[first] == STILL or next_s - arrived_s > min_duration_s or track[end, TIME] - next_s < shortest_s:
            break
        first += 1
    stay[FIRST], stay[LAST], stay[END], stay[CENTRE_LON], stay[CENTRE_LAT] = first, last, end, lon, lat
    stay[ACCURACY], stay[WEIGHT] = radii / claimed if claimed else np.nan, total


@njit(cache=True)
def _is_away(track: Floats, fix: int, stay: Floats, radius_m: float) -> bool:
    drift_m = DRIFT_RADII * radius_m + UNDERSTATEMENT * doubt_m(np.nan, track[fix, RADIUS])
    return distance_m(stay[CENTRE_LON], stay[CENTRE_LAT], track[fix, LON], track[fix, LAT]) > drift_m


@njit(cache=True)
def _lingers_until(
    track: Floats, steps: NDArray[np.int8], stay: Floats, edge: int, limit: int, radius_m: float, least_s: float
) -> int:
    """How far a stay reaches from its edge towards the limit, past the stray fixes that cut its window short."""
    direction, reach = 1 if limit > edge else -1, edge
    for fix in range(edge + direction, limit, direction):
        if steps[min(fix, fix - direction)] > STILL or _is_away(track, fix, stay, radius_m):
            break
        is_near = distance_m(stay[CENTRE_LON], stay[CENTRE_LAT], track[fix, LON], track[fix, LAT]) < radius_m
        if is_near and abs(track[fix, TIME] - track[edge, TIME]) > least_s:
            reach = fix
    return reach


@njit(cache=True)
def _comes_to_rest(track: Floats, steps: NDArray[np.int8], edge: int, limit: int, spare_s: float) -> int:
    """The first fix from the edge of a stay towards the limit that makes no headway, giving up spare_s at most."""
    direction, fix, ahead = 1 if limit > edge else -1, edge, edge
    while fix != limit and abs(track[fix + direction, TIME] - track[edge, TIME]) <= spare_s:
        while ahead != limit and abs(track[ahead, TIME] - track[fix, TIME]) < HEADWAY_S:
            ahead += direction
        elapsed_s = abs(track[ahead, TIME] - track[fix, TIME])
        least_m = HEADWAY_MPS * elapsed_s + UNDERSTATEMENT * doubt_m(track[fix, RADIUS], track[ahead, RADIUS])
        is_watched = HEADWAY_S <= elapsed_s <= 2 * HEADWAY_S and steps[min(fix, fix + direction)] == OBSERVED
        if not is_watched or between_m(track, fix, ahead) < least_m:
            break
        fix += direction
    return fix


@njit(cache=True)
def _is_same_stay(track: Floats, steps: NDArray[np.int8], earlier: Floats, later: Floats, radius_m: float) -> bool:
    """Whether two stays are at one spot, with nothing between them but drift or one stray fix."""
    reach_m = doubt_m(earlier[ACCURACY], later[ACCURACY])
    is_slight = min(earlier[LAST] - earlier[FIRST], later[LAST] - later[FIRST]) < FEWEST_FIXES_TO_TRUST
    reach_m = max(radius_m, reach_m, min(UNDERSTATEMENT * reach_m, np.inf if is_slight else DRIFT_RADII * radius_m))
    if distance_m(earlier[CENTRE_LON], earlier[CENTRE_LAT], later[CENTRE_LON], later[CENTRE_LAT]) >= reach_m:
        return False
    heavier = earlier if earlier[WEIGHT] > later[WEIGHT] else later
    n_away = 0
    for fix in range(int(earlier[LAST]) + 1, int(later[FIRST]) + 1):
        if steps[fix - 1] > DROPOUT:
            return False
        if fix < later[FIRST] and _is_away(track, fix, heavier, radius_m):
            n_away += 1
            if n_away > 1 or track[fix + 1, TIME] - track[fix - 1, TIME] > LONGEST_STRAY_S:
                return False
    return True


@njit(cache=True)
def _absorb(stay: Floats, later: Floats) -> None:
    share = later[WEIGHT] / (stay[WEIGHT] + later[WEIGHT])
    stay[CENTRE_LON] = wrap_deg(stay[CENTRE_LON] + share * wrap_deg(later[CENTRE_LON] - stay[CENTRE_LON]))
    stay[CENTRE_LAT] += share * (later[CENTRE_LAT] - stay[CENTRE_LAT])
    if later[ACCURACY] > 0:
        known_m = stay[ACCURACY] if stay[ACCURACY] > 0 else later[ACCURACY]
        stay[ACCURACY] = known_m + share * (later[ACCURACY] - known_m)
    stay[LAST], stay[END], stay[WEIGHT] = later[LAST], later[END], stay[WEIGHT] + later[WEIGHT]


@njit(cache=True)
def find_stays(
    track: Floats,
    steps: NDArray[np.int8],
    radius_m: float,
    min_duration_s: float,
    min_parked_s: float,
    count_exit: bool,
) -> Floats:
    """A row per stay of a cleaned track. With count_exit, the time until the first fix elsewhere counts as stayed."""
    stays = np.empty((len(track), WEIGHT + 1))  # Pages that are never written cost nothing.
    n_stays = first = 0
    while first < len(track):
        last, is_stay = _grow_window(track, steps, first, radius_m, min_duration_s, min_parked_s, count_exit)
        if is_stay:
            stay = stays[n_stays]
            _describe(track, steps, first, last, radius_m, min_duration_s, min_parked_s, stay)
            n_stays += 1
            while n_stays > 1 and _is_same_stay(track, steps, stays[n_stays - 2], stays[n_stays - 1], radius_m):
                _absorb(stays[n_stays - 2], stays[n_stays - 1])
                n_stays -= 1
            first = last + 1
        else:
            # A stay may begin inside a window that was too short, so the next one does not wait for its end.
            retry_s = track[first, TIME] + min_duration_s / TRIES_PER_DURATION
            first += 1
            while first <= last and track[first, TIME] < retry_s:
                first += 1
    for number in range(n_stays):
        stay = stays[number]
        before = int(stays[number - 1, END]) if number else -1
        after = int(stays[number + 1, FIRST]) if number + 1 < n_stays else len(track)
        stay[FIRST] = _lingers_until(track, steps, stay, int(stay[FIRST]), before, radius_m, min_duration_s / 2)
        last = _lingers_until(track, steps, stay, int(stay[END]), after, radius_m, min_duration_s / 2)
        if last > stay[END]:
            stay[LAST] = stay[END] = last
        first, last, end = int(stay[FIRST]), int(stay[LAST]), int(stay[END])
        long_enough_s = track[first, TIME] + (min_parked_s if end > last else min_duration_s)
        stay[FIRST] = arrival = _comes_to_rest(track, steps, first, last, track[end, TIME] - long_enough_s)
        if end == last:
            spare_s = track[last, TIME] - track[arrival, TIME] - min_duration_s
            stay[LAST] = stay[END] = _comes_to_rest(track, steps, last, arrival, spare_s)
    return stays[:n_stays]
