"""A map of fixes with their circles and true positions."""

from collections.abc import Sequence
from typing import Any

from wayfix.report.charts import colour
from wayfix.report.formats import instant, number
from wayfix.report.maps import Layer, map_figure
from wayfix.report.reader import Reader, Row, grouped

TITLE = "Fixes and true positions"
ORDER = 20

MAX_FIXES = 8000
MAX_VIEWS = 60

# A repeatable sample of each view, so that a large case still gives a small file.
SAMPLE = f"""
    with viewed as (
        select fix_id, fixed_at, configuration, device, lon, lat, true_lon, true_lat, accuracy_m, error_m, is_hit,
            coalesce(experiment, subject || ', ' || (fixed_at at time zone 'UTC')::date) as view
        from analytics.fix_errors
    ),
    views as (
        select view, count(*) as n_fixes, min(fixed_at) as started_at, count(*) over () as n_views
        from viewed group by view order by n_fixes desc, view limit {MAX_VIEWS}
    )
    select viewed.*, views.n_fixes, views.n_views
    from viewed join views using (view)
    where (hashint8(fix_id & 4294967295) & 2147483647) % views.n_fixes < {MAX_FIXES} / least(views.n_views, {MAX_VIEWS})
    order by views.started_at, view, fixed_at
"""


def content(reader: Reader) -> dict[str, Any] | None:
    fixes = reader.rows(SAMPLE)
    if not fixes:
        return None
    configurations = reader.rows("select configuration from analytics.accuracy_by_configuration order by configuration")
    colours = {row["configuration"]: colour(index) for index, row in enumerate(configurations)}
    views = {
        f"{name} ({len(rows):,} of {rows[0]['n_fixes']:,} fixes)": _layers(rows, colours)
        for name, rows in grouped(fixes, "view").items()
    }
    return {
        "map": map_figure("Each fix, its claimed circle, and a line to where the device was", views),
        "n_shown": len(views),
        "n_views": fixes[0]["n_views"],
    }


def _layers(fixes: Sequence[Row], colours: dict[str, str]) -> Sequence[Layer]:
    truths = Layer("True position", "#111111")
    layers = {name: Layer(name, shade) for name, shade in colours.items()}
    for fix in fixes:
        layer, reported, true = (
            layers[fix["configuration"]],
            (fix["lon"], fix["lat"]),
            (fix["true_lon"], fix["true_lat"]),
        )
        outcome = {True: "hit", False: "miss", None: "no radius"}[fix["is_hit"]]
        layer.dot(
            reported,
            f"{fix['device']}, {instant(fix['fixed_at'])}, latitude {fix['lat']:.6f}, longitude {fix['lon']:.6f}: "
            f"radius {number(fix['accuracy_m'])} m, error {number(fix['error_m'])} m, {outcome}",
        )
        if fix["accuracy_m"] is not None:
            layer.circle(reported, fix["accuracy_m"])
        layer.line([reported, true], width_px=0.4)
        truths.dot(true, size_px=1.8)
    return [*layers.values(), truths]
