"""How well destinations and next places are predicted, and how the probability map narrows along a trip."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from wayfix.report import formats
from wayfix.report.charts import Axis, Series, colour, line_chart
from wayfix.report.maps import Layer, map_figure
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "Destinations and next places"
ORDER = 80

MAP_FRACTIONS = (0.05, 0.25, 0.5, 0.75)
MAX_DEVICES = 4
MAX_CELLS = 400
MIN_CASES_IN_BIN = 20

# Chosen by rule and not by outcome, so that the maps flatter nobody.
SHOWN_TRIPS = f"""
    select trips.device, started_at, ended_at, destination_lon, destination_lat,
        (select array_agg(array[st_x(geom), st_y(geom), st_m(geom)] order by path) from st_dumppoints(track)) as fixes
    from (
        select * from (
            select distinct on (device_id) trip_id, n_earlier_trips
            from analytics.destination_backtests
            where method = 'predestination' and fraction = 0.5
            order by device_id, trip_id in (select trip_id from analytics.trips where length_m >= 5000) desc,
                started_at desc
        ) as latest
        order by n_earlier_trips desc, trip_id limit {MAX_DEVICES}
    ) as shown
    join analytics.trips using (trip_id)
    order by n_earlier_trips desc, trip_id
"""
CELLS = """
    select probability, st_xmin(cell) as west, st_ymin(cell) as south, st_xmax(cell) as east, st_ymax(cell) as north,
        sum(probability) over (order by rank) - probability as share_before
    from wayfix.predict_destination_cells(%s, %s) order by rank
"""
CALIBRATION = f"""
    select question, avg(probability) as stated, avg(coalesce(true_rank = 1, false)::integer)::float8 as observed
    from (
        select 'Destination' as question, probability, true_rank
        from analytics.destination_backtests where method = 'default'
        union all
        select 'Next place', probability, true_rank from analytics.next_place_backtests where method = 'default'
    ) as answers
    group by question, least(floor(probability * 10), 9) having count(*) >= {MIN_CASES_IN_BIN}
    order by question, stated
"""
_DEFAULT_FIRST = "method <> 'default', method"


def content(reader: Reader) -> dict[str, Any] | None:
    scores = reader.rows(
        f"select * from analytics.destination_scores order by destinations, {_DEFAULT_FIRST}, fraction"
    )
    visits = reader.rows(f"select * from analytics.next_place_scores order by destinations, {_DEFAULT_FIRST}")
    if not scores and not visits:
        return None
    trips = reader.rows(SHOWN_TRIPS)
    return {
        "errors": scores and _error_chart([row for row in scores if row["destinations"] == "all"]),
        "calibration": _calibration_chart(reader.rows(CALIBRATION)),
        "halfway": scores and _halfway_table([row for row in scores if row["fraction"] == 0.5]),
        "maps": [_map(reader, trips, fraction) for fraction in MAP_FRACTIONS if trips],
        "next_places": visits and _next_place_table([row for row in visits if row["destinations"] != "new"]),
    }


def _error_chart(scores: Sequence[Row]) -> Markup:
    series = [
        Series(method, [(row["fraction"], row["median_error_m"]) for row in rows], colour(index))
        for index, (method, rows) in enumerate(grouped(scores, "method").items())
    ]
    errors = Axis.of_decades("Median error (m)", (row["median_error_m"] for row in scores))
    return line_chart("Error along the trip", series, Axis.of_shares("Share of the trip's duration"), errors)


def _calibration_chart(bins: Sequence[Row]) -> Markup | None:
    series = [
        Series(question, [(row["stated"], row["observed"]) for row in rows], colour(index))
        for index, (question, rows) in enumerate(grouped(bins, "question").items())
        if len(rows) > 1
    ]
    if not series:
        return None
    series.append(Series("Perfect", [(0, 0), (1, 1)], "#777777", is_dashed=True))
    axes = Axis.of_shares("Stated probability of the likeliest known place"), Axis.of_shares("Share that came true")
    return line_chart("Calibration of the default method", series, *axes)


_RANKS = [Column("top_1", "Top 1", formats.percent), Column("top_5", "Top 5", formats.percent)]


def _halfway_table(scores: Sequence[Row]) -> Markup:
    columns = [
        Column("destinations", "Destinations"),
        Column("method", "Method"),
        Column("n_trips", "Trips", formats.count),
        Column("median_error_m", "Median", formats.count, "Error (m)"),
        Column("p90_error_m", "90th percentile", formats.count, "Error (m)"),
        Column("share_within_1_km", "Within 1 km", formats.percent),
        *_RANKS,
    ]
    return table(scores, columns, "Halfway through the trip")


def _next_place_table(scores: Sequence[Row]) -> Markup:
    columns = [
        Column("destinations", "Places"),
        Column("method", "Method"),
        Column("n_visits", "Visits", formats.count),
        *_RANKS,
        Column("arrival_coverage", "Arrival", formats.percent, "Inside the 80% interval"),
        Column("stay_coverage", "Length of stay", formats.percent, "Inside the 80% interval"),
    ]
    return table(scores, columns, "On leaving a place")


def _map(reader: Reader, trips: Sequence[Row], fraction: float) -> Markup:
    views: dict[str, Sequence[Layer]] = {}
    for trip in trips:
        instant = trip["started_at"] + fraction * (trip["ended_at"] - trip["started_at"])
        cells = reader.rows(CELLS, trip["device"], instant)
        places = reader.rows(
            "select * from wayfix.predict_destination(%s, %s) where not is_new", trip["device"], instant
        )
        n_likely = sum(cell["share_before"] < 0.9 for cell in cells)
        name = f"{trip['device']}, {formats.instant(instant)}: 90% in {n_likely:,} km²"
        views[name] = [_cell_layer(cells), *_path_layers(trip, instant.timestamp()), _place_layer(places)]
    return map_figure(f"After {fraction:.0%} of the trip", views)


def _cell_layer(cells: Sequence[Row]) -> Layer:
    layer = Layer("Cells", colour(1), is_background=True)
    for cell in cells[:MAX_CELLS]:
        west, south, east, north = (cell[side] for side in ("west", "south", "east", "north"))
        corners = [(west, south), (east, south), (east, north), (west, north)]
        layer.area(corners, 0.8 * cell["probability"] ** 0.3, f"Cell: {formats.percent(cell['probability'])}")
    return layer


def _place_layer(places: Sequence[Row]) -> Layer:
    layer = Layer("Likeliest places", "#00304d", is_background=True)
    for place in places:
        chance = place["probability"]
        tooltip = f"Place with {place['n_arrivals']} earlier arrivals: {formats.percent(chance)}"
        layer.dot((place["lon"], place["lat"]), tooltip, 2 + 5 * chance, f"{chance:.0%}" if chance >= 0.05 else "")
    return layer


def _path_layers(trip: Row, instant_s: float) -> list[Layer]:
    behind, ahead = Layer("So far", "#111111"), Layer("Still to come", "#8a949b")
    fixes = trip["fixes"][:: 1 + len(trip["fixes"]) // 400] + trip["fixes"][-1:]
    n_behind = max(sum(fix[2] <= instant_s for fix in fixes), 1)
    behind.line(fixes[:n_behind], 2.5)
    behind.dot(fixes[n_behind - 1], "Position at this instant", 4)
    ahead.line(fixes[n_behind - 1 :], 1.5)
    ahead.circle((trip["destination_lon"], trip["destination_lat"]), 300)
    # Unseen marks 4 km beyond the ends give every map of the trip the same wide view.
    for lon, lat, _ in fixes[0], fixes[-1]:
        ahead.area([(lon, max(lat - 0.036, -90)), (lon, min(lat + 0.036, 90))], 0)
    return [behind, ahead]
