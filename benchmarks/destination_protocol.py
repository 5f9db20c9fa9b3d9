"""A fixed protocol for scoring predictions on GeoLife, with stays and trips that owe nothing to wayfix's own.

A stay is 20 minutes within 200 m of a fix, gaps included. A trip is all between two stays, gaps included, if it has
10 fixes and 1 km of path. Places have a radius of 100 m. The last 30% of each user's trips and visits are scored.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wayfix_udfs.destinations.backtests import backtest_trips, backtest_visits
from wayfix_udfs.destinations.eras import fit_eras, trip_eras, visit_eras
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History, stays_of, with_stay_places, with_trip_places
from wayfix_udfs.destinations.trips import STAGES, TRIP, Path
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import LAT, LON, TIME, Floats
from wayfix_udfs.surface import apart_m

PLACE_RADIUS_M = 100
TRIP_END_RADIUS_M = 150  # the default setting, since the protocol leaves this to the predictor
BEIJING_OFFSET_S = 8 * 3600


def _stays(points: Floats, times_s: Floats) -> Iterator[tuple[int, int]]:
    anchor, reach = 0, 256
    while anchor < len(points):
        is_away = np.linalg.norm(points[anchor : anchor + reach] - points[anchor], axis=1) > 200
        if not is_away.any() and anchor + reach < len(points):
            reach *= 4
            continue
        after = anchor + int(is_away.argmax() if is_away.any() else len(is_away))
        if times_s[after - 1] - times_s[anchor] >= 1200:
            yield anchor, after - 1
        anchor, reach = after, 256


def history_of(
    trips: Sequence[tuple[Floats, Floats, Floats]], stays: Sequence[Sequence[float]], offset_s: float
) -> History:
    """Each trip is its fixes, origin and destination."""
    summaries = [Path(fixes).summary(offset_s, *ends) for fixes, *ends in trips]
    return History(
        with_trip_places(np.concatenate([np.zeros(0, TRIP), *summaries]), TRIP_END_RADIUS_M),
        np.concatenate([np.zeros(0, STAGES), *(Path(fixes).stages() for fixes, *_ in trips)]),
        with_stay_places(stays_of(stays), PLACE_RADIUS_M),
    )


def protocol_history(track: Floats) -> History:
    points = earth_centred(track[:, LON], track[:, LAT])
    travelled_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    spans = list(_stays(points, track[:, TIME]))
    centres = [track[first : last + 1, [LON, LAT]].mean(axis=0) for first, last in spans]
    trips = [
        (track[left : arrived + 1], origin, destination)
        for (_, left), (arrived, _), origin, destination in zip(spans, spans[1:], centres, centres[1:], strict=False)
        if arrived - left >= 9 and travelled_m[arrived] - travelled_m[left] >= 1000
    ]
    stays = [
        (*track[list(span), TIME], BEIJING_OFFSET_S, *centre, *track[span[1], [LON, LAT]])
        for span, centre in zip(spans, centres, strict=True)
    ]
    return history_of(trips, stays, BEIJING_OFFSET_S)


def replay(
    histories: dict[str, History], ground: Ground, tries_each_term: bool = False
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scored trips and visits, by the code behind the backtest marts."""
    fitted = fit_eras(list(histories.values()), ground)
    for_trips, for_visits = trip_eras(fitted["trips"]), visit_eras(fitted["visits"])
    trips, visits = [], []
    for device, history in histories.items():
        is_scored = np.arange(len(history.trips)) >= 0.7 * len(history.trips)
        if len(rows := pd.DataFrame(backtest_trips(history, is_scored.tolist(), for_trips, ground, tries_each_term))):
            predicted = earth_centred(rows["lon"].to_numpy(), rows["lat"].to_numpy())
            trips.append(
                rows.assign(device=device, error_m=apart_m(predicted, history.trips["destination"][rows["trip"]]))
            )
        if len(rows := pd.DataFrame(backtest_visits(history.stays, for_visits, [1, 2]))):
            visits.append(rows[rows["n_earlier"] >= 0.7 * (rows["n_earlier"].max() + 1)].assign(device=device))
    return pd.concat(trips), pd.concat(visits) if visits else pd.DataFrame()
