"""What predictions read from the warehouse: the maps by cell, the fitted parameters and the packed histories."""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from wayfix_udfs.destinations import eras
from wayfix_udfs.destinations.choice import Scorer
from wayfix_udfs.destinations.ground import Ground
from wayfix_udfs.destinations.history import History
from wayfix_udfs.destinations.trips import STAGES

# Runs a query and gives its rows. Only numbers are ever written into one.
Ask = Callable[[str], Sequence[dict[str, Any]]]


class Model(NamedTuple):
    trips: eras.Eras[eras.TripModel]
    visits: eras.Eras[Scorer]


_parsed: dict[str | None, Model] = {}


def model(ask: Ask) -> Model:
    """The one in use, parsed once per connection."""
    rows = ask("select concat(version, ' ', stored_at) as name from analytics.destination_model")
    name = rows[0]["name"] if rows else None
    if name not in _parsed:
        parts = json.loads(ask("select parameters from analytics.destination_model")[0]["parameters"]) if rows else {}
        _parsed.clear()
        _parsed[name] = Model(eras.trip_eras(parts.get("trips", [])), eras.visit_eras(parts.get("visits", [])))
    return _parsed[name]


def ground(ask: Ask) -> Ground:
    def read_cover(cells: list[int]) -> tuple[list[int], list[str], list[float]]:
        (row,) = ask(f"select * from wayfix._cell_cover('{{{str(cells)[1:-1]}}}')")
        return row["cells"] or [], row["covers"] or [], row["shares"] or []

    def read_times(cell: int) -> tuple[list[int], list[float]]:
        rows = ask(f"select * from intermediate.int_cells_timed where cell = {cell:d}")
        rows = rows or ask(f"select * from wayfix._time_cells(array[{cell:d}])")
        return (rows[0]["destinations"], rows[0]["times_s"]) if rows else ([], [])

    (maps,) = ask(
        "select exists (select from intermediate.int_cells_covered) as has_cover,"
        " exists (select from intermediate.int_cells_covered where middle is not null) as has_roads"
    )
    return Ground(read_cover if maps["has_cover"] else None, read_times if maps["has_roads"] else None)


def training_histories(ask: Ask) -> list[History]:
    """Of all devices but references, which repeat others' trips, with only the stages that fitting reads."""
    rows = ask(
        "select device_id, trips, stays from intermediate.int_histories_packed where not is_reference order by device"
    )
    histories = [History.unpacked(row["trips"], None, row["stays"]) for row in rows]
    for number, count in enumerate(eras.stages_needed(histories)):
        if count:
            row = rows[number]
            (first,) = ask(
                f"select substr(stages, 1, {count * STAGES.itemsize:d}) as stages"
                f" from intermediate.int_histories_packed where device_id = {row['device_id']:d}"
            )
            histories[number] = History.unpacked(row["trips"], first["stages"], row["stays"])
    return histories
