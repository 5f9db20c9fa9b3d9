"""Trips drawn over the roads, with their matched routes and where those break."""

import json
from collections.abc import Sequence
from typing import Any

from wayfix.report.charts import colour
from wayfix.report.formats import count, instant, number, percent
from wayfix.report.maps import Layer, map_figure
from wayfix.report.reader import Reader, Row
from wayfix.report.tables import Column, table

TITLE = "Routes on the roads"
ORDER = 60

MAX_TRIPS = 12
MAX_FIXES_PER_TRIP = 500
MAX_ROADS_PER_TRIP = 2500

# Every device's longest trip comes before any device's second.
TRIPS = f"""
    with matched as (
        select
            subject_id, device_id, trip_id, min(profile) as profile, count(*) as n_pieces,
            sum(length_m) / 1000 as route_km, sum(confidence * length_m) / sum(length_m) as confidence,
            sum(date_part('epoch', ended_at - started_at)) as matched_s, count(*) over () as n_trips,
            row_number() over (partition by device_id order by sum(length_m) desc, trip_id) as place
        from analytics.matched_routes
        group by subject_id, device_id, trip_id
        order by place, route_km desc, trip_id
        limit {MAX_TRIPS}
    )
    select matched.*, device, kind, started_at, n_fixes, matched_s / nullif(duration_s, 0) as matched_share
    from matched join analytics.trips using (subject_id, device_id, trip_id)
    order by device, started_at
"""
OF_TRIP = "where subject_id = %s and device_id = %s and trip_id = %s"
ROADS = f"""
    select st_asgeojson(edges.geom, 6) as line
    from analytics.matched_routes as routes
    cross join st_dumppoints(st_segmentize(st_simplify(routes.geom, 0.001, true)::geography, 300)::geometry) as near
    join analytics.road_edges as edges on edges.geom && st_expand(near.geom, 0.004 / cosd(st_y(near.geom)), 0.004)
    {OF_TRIP}
    group by edge_id, edges.geom
    order by min(edges.geom <-> near.geom), edge_id
    limit {MAX_ROADS_PER_TRIP}
"""
FIXES = f"""
    with placed as materialized (select * from analytics.matched_fixes {OF_TRIP})
    select
        st_x(fix.geom) as lon, st_y(fix.geom) as lat, to_timestamp(st_m(fix.geom)) as fixed_at,
        snapped_lon, snapped_lat, offset_m, coalesce(name, 'road ' || source_id, 'the road') as road
    from (select * from analytics.trips {OF_TRIP}) as trip
    cross join st_dumppoints(track) as fix
    left join placed on fix_number = fix.path[1]
    left join raw.roads using (road_id)
    where (fix.path[1] - 1) %% (n_fixes / {MAX_FIXES_PER_TRIP} + 1) = 0
    order by fix.path[1]
"""
COMPARISONS = """
    select
        case method when 'fastest' then 'Fastest in clear traffic' when 'fastest_at' then 'Fastest at that time of day'
            else initcap(method) end as plan,
        count(*) as n_trips, avg(is_reproduced::integer)::float8 as reproduced, avg(share_in_common) as in_common
    from analytics.route_comparisons
    group by method order by array_position('{shortest,fastest,fastest_at,personal}', method)
"""

TRIP_COLUMNS = [
    Column("device", "Device"),
    Column("started_at", "Start", instant),
    Column("kind", "Evidence"),
    Column("n_fixes", "Fixes", count),
    Column("profile", "Roads for"),
    Column("route_km", "Route (km)", number),
    Column("n_pieces", "Pieces", count),
    Column("matched_share", "Time with a route", percent),
    Column("confidence", "Confidence", number),
]
COMPARISON_COLUMNS = [
    Column("plan", "Planned route"),
    Column("n_trips", "Drives", count),
    Column("reproduced", "Same as driven", percent),
    Column("in_common", "Length in common", percent),
]


def content(reader: Reader) -> dict[str, Any] | None:
    trips = reader.rows(TRIPS)
    if not trips:
        return None
    comparisons = reader.rows(COMPARISONS)
    views = {f"{trip['device']}, {instant(trip['started_at'])}": _layers(reader, trip) for trip in trips}
    return {
        "map": map_figure("A trip's fixes, and the route that explains them best", views),
        "trips": table(trips, TRIP_COLUMNS, "The trips on the map"),
        "n_matched": trips[0]["n_trips"],
        "n_trips": reader.value("select count(*) from analytics.trips"),
        "is_thinned": any(trip["n_fixes"] >= MAX_FIXES_PER_TRIP for trip in trips),
        "has_osm": reader.value("select exists (select from raw.roads where node_ids is not null)"),
        "comparisons": comparisons and table(comparisons, COMPARISON_COLUMNS),
    }


def _layers(reader: Reader, trip: Row) -> Sequence[Layer]:
    key = trip["subject_id"], trip["device_id"], trip["trip_id"]
    roads, route = Layer("Roads", "#b8bfc4", is_background=True), Layer("Matched route", colour(0))
    placed, unplaced = Layer("Fixes on the route", "#111111"), Layer("Fixes left out", colour(1))
    for road in reader.rows(ROADS, *key):
        roads.line(json.loads(road["line"])["coordinates"])
    for piece in reader.rows(f"select st_asgeojson(geom, 6) as line from analytics.matched_routes {OF_TRIP}", *key):
        route.line(json.loads(piece["line"])["coordinates"], width_px=4)
    for index, fix in enumerate(reader.rows(FIXES, *key, *key)):
        position, label = (fix["lon"], fix["lat"]), "" if index else "Start"
        if fix["offset_m"] is None:
            unplaced.dot(position, f"{instant(fix['fixed_at'])}: not placed on a road", label=label)
        else:
            placed.line([position, (fix["snapped_lon"], fix["snapped_lat"])], width_px=0.4)
            tooltip = f"{instant(fix['fixed_at'])}: {number(fix['offset_m'])} m from its place on {fix['road']}"
            placed.dot(position, tooltip, size_px=2, label=label)
    return [roads, route, placed, unplaced]
