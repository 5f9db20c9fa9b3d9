"""Each device's places and days, on a map and a timeline."""

import json
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

from markupsafe import Markup

from wayfix.report.charts import Axis, Plot, colour
from wayfix.report.formats import count, hours, number
from wayfix.report.maps import Layer, map_figure
from wayfix.report.reader import Reader, Row, grouped
from wayfix.report.tables import Column, table

TITLE = "Places and days"
ORDER = 55

MAX_DEVICES, MAX_DAYS, MAX_PLACES, MAX_LISTED_PLACES, MAX_LEGS = 8, 21, 300, 8, 300
ROW_HEIGHT = 13
EVIDENCE = {"measured": "", "path": " from processed path points, not measurements", "cell": " from cells"}
COLOURS = {
    **{"home": "#7d8b96", "work": "#2f3b45", "spare_time": "#c2a878"},
    **{"walk": colour(2), "bike": colour(4), "bus": colour(3), "car": colour(0), "rail": colour(1), "other": colour(6)},
}

DEVICES = f"""
    select statistics.subject_id, statistics.device_id, device, n_days, n_trips, length_m / 1000 as length_km, n_places,
        radius_of_gyration_m / 1000 as gyration_km, diameter_m / 1000 as diameter_km,
        area_of_influence_m2 / 1e6 as area_km2, decay_rate_per_day, count(*) over () as n_devices
    from analytics.mobility_statistics as statistics
    order by coalesce(n_days, 0) + n_places desc, device limit {MAX_DEVICES}
"""
PLACES = f"""
    select places.*, st_asgeojson(st_geometryn(cells.geom, 2)) as outline
    from analytics.places
    left join analytics.cell_places as cells on places.kind = 'cell' and cells.place_id = places.place_id
    where (places.subject_id, places.device_id) = (%s, %s)
    order by places.label = 'spare_time', places.label, places.first_day, places.dwell_s desc, places.place_id
    limit {MAX_PLACES}
"""
# A row per span and local day. Each span keeps the clock of the place where it began.
SPANS = f"""
    with days as (
        select day from analytics.daily_mobility where (subject_id, device_id) = (%s, %s)
        order by day desc limit {MAX_DAYS}
    ),
    spans as (
        select coalesce(label, 'spare_time') as what, local_start, local_end, is_inferred, null::bigint as leg_id
        from analytics.stays left join analytics.places using (place_id)
        where (stays.subject_id, stays.device_id) = (%s, %s)
        union all
        select coalesce(mode, 'other'), legs.started_at at time zone time_zone, legs.ended_at at time zone time_zone,
            false, leg_id
        from analytics.legs join analytics.trips using (trip_id)
        where (legs.subject_id, legs.device_id) = (%s, %s)
    )
    select * from days join spans on day between local_start::date and local_end::date order by day, local_start
"""
LINES = """
    select coalesce(mode, 'other') as what, legs.started_at at time zone time_zone as local_start, legs.length_m,
        st_asgeojson(st_simplify(st_force2d(st_filterbym(
            track, date_part('epoch', legs.started_at) - 0.001, date_part('epoch', legs.ended_at) + 0.001
        )), greatest(5, legs.length_m / 1000) / 111000, true), 6) as line
    from analytics.legs join analytics.trips using (trip_id)
    where leg_id = any(%s) order by legs.started_at
"""


def _name(what: str) -> str:
    return what.replace("_", " ")


def content(reader: Reader) -> dict[str, Any] | None:
    devices = reader.rows(DEVICES)
    if not devices:
        return None
    cards, views = [], {}
    for device in devices:
        key = device["subject_id"], device["device_id"]
        places = reader.rows(PLACES, *key)
        spans = reader.rows(SPANS, *key * 3)
        leg_ids = [span["leg_id"] for span in spans if span["leg_id"]][-MAX_LEGS:]
        views[device["device"]] = _layers(places, reader.rows(LINES, leg_ids))
        cards.append(
            {"days": spans and _timeline(device["device"], spans), "places": _places(device["device"], places)}
        )
    columns = [
        Column("device", "Device"),
        *(Column(key, heading, count) for key, heading in (("n_days", "Days"), ("n_trips", "Trips"))),
        Column("length_km", "Travelled, km", number),
        Column("n_places", "Places", count),
        Column("gyration_km", "Radius of gyration, km", number),
        Column("diameter_km", "Diameter, km", number),
        Column("area_km2", "Area of influence, km²", number),
        Column("decay_rate_per_day", "Decay of new destinations, per day", number),
    ]
    return {
        "statistics": table(devices, columns),
        "map": map_figure("Places, and the legs of the days below", views),
        "cards": cards,
        "n_devices": devices[0]["n_devices"],
        "max_days": MAX_DAYS,
        "model": next(iter(reader.rows("select * from analytics.mode_model")), None),
    }


def _places(device: str, places: Sequence[Row]) -> Markup:
    columns = [
        Column("name", "Place"),
        *(Column(key, heading, "{:.5f}".format) for key, heading in (("lat", "Latitude"), ("lon", "Longitude"))),
        Column("dwell_s", "Hours", hours),
        Column("first_day", "From"),
        Column("last_day", "To"),
    ]
    rows = [place | {"name": _name(place["label"])} for place in places[:MAX_LISTED_PLACES]]
    if not rows:
        return Markup()
    return table(rows, columns, f"{device}: main places{EVIDENCE[places[0]['kind']]}")


def _layers(places: Sequence[Row], legs: Sequence[Row]) -> Sequence[Layer]:
    layers = {what: Layer(_name(what), shade) for what, shade in reversed(COLOURS.items())}
    for leg in legs:
        if leg["line"]:
            tooltip = f"{leg['what']}, {leg['local_start']:%Y-%m-%d %H:%M}, {number(leg['length_m'] / 1000)} km"
            layers[leg["what"]].line(json.loads(leg["line"])["coordinates"], 1.6, tooltip)
    for place in places:
        layer, is_main = layers[place["label"]], place["label"] != "spare_time"
        if place["outline"]:
            layer.area(json.loads(place["outline"])["coordinates"][0], 0.2)
        tooltip = f"{layer.name}, {hours(place['dwell_s'])} hours, {place['lat']:.5f}, {place['lon']:.5f}"
        layer.dot((place["lon"], place["lat"]), tooltip, 7 if is_main else 4, layer.name * is_main)
    return list(layers.values())


def _hours_into(day: date, instant: datetime) -> float:
    return (instant - datetime.combine(day, time())) / timedelta(hours=1)


def _timeline(device: str, spans: Sequence[Row]) -> Markup:
    days = grouped(spans, "day")
    plot = Plot(Axis("Local hour", 0, 24), 66 + ROW_HEIGHT * len(days), left=116)
    for row, (day, parts) in enumerate(days.items()):
        top = plot.top + row * ROW_HEIGHT
        plot.text(plot.left - 6, top + ROW_HEIGHT - 3, f"{day:%a %Y-%m-%d}", "end")
        for part in parts:
            start, end = part["local_start"], part["local_end"]
            height = (ROW_HEIGHT - 2) / (3 if part["is_inferred"] else 1)
            tooltip = f"{_name(part['what'])}, {start:%a %H:%M} to {end:%a %H:%M}"
            y = top + (ROW_HEIGHT - height) / 2
            plot.box(_hours_into(day, start), _hours_into(day, end), y, height, COLOURS[part["what"]], tooltip)
    shown = {span["what"] for span in spans}
    keys = [(_name(what), shade, False) for what, shade in COLOURS.items() if what in shown]
    return plot.figure(f"{device}: stays and legs", keys)
