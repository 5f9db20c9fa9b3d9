"""What predictions read from the warehouse: the maps by cell, the fitted parameters and the packed histories."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wayfix_udfs.destinations import eras
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.trips import STAGES, TRIP

# Runs a query and gives its rows. Only numbers are ever written into one.
Ask = Callable[[str], Sequence[dict[str, Any]]]


class Model(NamedTuple):
    trips: eras.Eras[eras.TripModel]
    visits: eras.Eras[Scorer]


_parsed: dict[str | None, Model] = {}
_grounds: dict[str, Ground] = {}


def model(ask: Ask) -> Model:
    """The one in use, parsed once per connection."""
    rows = ask("select concat(version, ' ', stored_at) as name from analytics.destination_model")
    name = rows[0]["name"] if rows else None
    if name not in _parsed:
        parts = json.loads(ask("select parameters from analytics.destination_model")[0]["parameters"]) if rows else {}
        _parsed.clear()
        _parsed[name] = Model(eras.trip_eras(parts.get("trips", [])), eras.visit_eras(parts.get("visits", [])))
    return _parsed[name]


def ground(ask: Ask, can_route: bool = True) -> Ground:
    """Times are stored from all cells that the built trips have entered, so only other tracks need routing."""

    def read_cover(cells: list[int]) -> tuple[list[int], list[str], list[float]]:
        (row,) = ask(f"select * from wayfix._cell_cover('{{{str(cells)[1:-1]}}}')")
        return row["cells"] or [], row["covers"] or [], row["shares"] or []

    def read_times(cell: int) -> tuple[list[int], list[float]]:
        rows = ask(f"select * from intermediate.int_cells_timed where cell = {cell:d}")
        if can_route and not rows:
            rows = ask(f"select * from wayfix._time_cells(array[{cell:d}])")
        return (rows[0]["destinations"], rows[0]["times_s"]) if rows else ([], [])

    (maps,) = ask(
        "select exists (select from intermediate.int_cells_covered) as has_cover,"
        " exists (select from intermediate.int_cells_covered where middle is not null) as has_roads"
    )
    return Ground(read_cover if maps["has_cover"] else None, read_times if maps["has_roads"] else None)


def built_ground(ask: Ask) -> Ground:
    """For the built trips. One serves all calls of a statement, so that each device does not read the maps again."""
    statement = ask("select statement_timestamp() as started_at")[0]["started_at"]
    if statement not in _grounds:
        _grounds.clear()
        _grounds[statement] = ground(ask, can_route=False)
    return _grounds[statement]


def training_histories(plpy: Any) -> list[History]:
    """Only the beginnings that fitting reads, however large the workspace. References repeat others' trips."""
    rows = plpy.execute(
        "select device_id from intermediate.int_histories_packed"
        f" where not is_reference and (n_trips > {eras.UNSETTLED_TRIPS} or n_stays > {eras.UNSETTLED_VISITS})"
        ' order by device collate "C"'
    )
    beginning = plpy.prepare(
        "select substr(trips, 1, $2) as trips, substr(stages, 1, $3) as stages, case when $4 then stays end as stays"
        " from intermediate.int_histories_packed where device_id = $1",
        ["integer", "integer", "integer", "boolean"],
    )

    def read(device: int, n_trips: int = 0, n_staged: int = 0, has_stays: bool = False) -> History:
        sizes = n_trips * TRIP.itemsize, n_staged * STAGES.itemsize
        return History.unpacked(**beginning.execute([rows[device]["device_id"], *sizes, has_stays])[0])

    devices, most_trips = range(len(rows)), eras.SIZES[-1] + eras.UNSETTLED_TRIPS
    of_trips = eras.earliest_lessons(eras.trips_settled_s(read(device, most_trips)) for device in devices)
    of_visits = eras.earliest_lessons(eras.visits_settled_s(read(device, has_stays=True)) for device in devices)
    n_lessons, last_visit_s = Counter(device for _, device in of_trips), {device: at_s for at_s, device in of_visits}
    histories = []
    for device in sorted(n_lessons.keys() | last_visit_s.keys()):
        history = read(device, n_lessons[device] + eras.UNSETTLED_TRIPS, n_lessons[device], device in last_visit_s)
        is_read = history.stays["started_s"] <= last_visit_s.get(device, 0)
        histories.append(history._replace(stays=history.stays[is_read]))
    return histories
