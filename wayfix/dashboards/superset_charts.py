"""A chart's definition in the terms of Superset's chart plugins."""

import json
from typing import Any

from wayfix.dashboards.definition import MAX_ROWS, Chart

Params = dict[str, Any]
_NO_COLOUR = {"r": 0, "g": 0, "b": 0, "a": 0}


def params(chart: Chart, tiles: str | None) -> Params:
    common: Params = {"adhoc_filters": conditions(chart.where), "row_limit": MAX_ROWS}
    if chart.kind == "table":
        return common | _table(chart)
    if chart.kind in ("bar", "line"):
        return common | _graph(chart)
    # Superset draws no base map for a style that is not a URL, and OpenStreetMap's when there is none.
    base = {"mapbox_style": f"tile://{tiles}" if tiles else "none", "autozoom": True}
    viewport = {"longitude": 0, "latitude": 0, "zoom": 1, "bearing": 0, "pitch": 0}
    return common | base | {"viewport": viewport} | (_points(chart) if chart.kind == "points" else _lines())


def conditions(where: str) -> list[Params]:
    return [] if where == "true" else [{"expressionType": "SQL", "clause": "WHERE", "sqlExpression": where}]


def calculated_columns(chart: Chart) -> list[Params]:
    """What the chart needs in its dataset. A line takes its colour from its GeoJSON feature."""
    if chart.kind != "lines":
        return []
    properties = f"json_build_object('strokeColor', {chart.colour})"
    feature = f"json_build_object('type', 'Feature', 'geometry', geojson::json, 'properties', {properties})::text"
    return [{"column_name": "feature", "type": "TEXT", "expression": feature}]


def _expression(label: str, sql: str) -> Params:
    return {"expressionType": "SQL", "sqlExpression": sql, "label": label, "hasCustomLabel": True}


def _table(chart: Chart) -> Params:
    return {
        "viz_type": "table",
        "query_mode": "raw",
        "all_columns": [_expression(label, sql) for label, sql in chart.columns.items()],
        "order_by_cols": [json.dumps([column, not chart.is_descending]) for column in chart.order],
        "table_timestamp_format": "%Y-%m-%d %H:%M:%S",
        "show_cell_bars": False,
        "allow_render_html": False,
    }


def _graph(chart: Chart) -> Params:
    return {
        "viz_type": f"echarts_timeseries_{chart.kind}",
        "x_axis": chart.x,
        "metrics": [_expression(label, sql) for label, sql in chart.y.items()],
        "groupby": [chart.series] if chart.series else [],
        "x_axis_sort": "name",
        "x_axis_sort_asc": True,
        "x_axis_time_format": "%H:%M" if chart.x.endswith("_at") else "%Y-%m-%d",
        "tooltipTimeFormat": "%Y-%m-%d %H:%M:%S",
        "xAxisLabelInterval": "0" if chart.kind == "bar" else "auto",
        "xAxisLabelRotation": 45 if chart.is_crowded else 0,
        "x_axis_title": chart.x_title,
        "x_axis_title_margin": 30,
        "y_axis_title": chart.y_title,
        "y_axis_title_margin": 50,
        "y_axis_title_position": "Left",
        "y_axis_format": ".0%" if chart.is_share else ",.4~r",
        "y_axis_bounds": [0, 1] if chart.is_share and chart.kind == "line" else [None, None],
        "truncateYAxis": chart.is_share and chart.kind == "line",
        "truncateXAxis": False,
        # Superset has no logarithmic x axis, so such values must come in even steps.
        "xAxisForceCategorical": chart.log_axis == "x",
        "logAxis": chart.log_axis == "y",
        "stack": "Stack" if chart.is_stacked else None,
        "show_legend": bool(chart.series) or len(chart.y) > 1,
        "truncate_metric": True,
        "rich_tooltip": True,
    }


def _points(chart: Chart) -> Params:
    radius: Params = {"type": "metric", "value": _expression("metres", f"max({chart.radius_m})")}
    return {
        "viz_type": "deck_scatter",
        "spatial": {"type": "latlong", "lonCol": "lon", "latCol": "lat"},
        "point_radius_fixed": radius if chart.radius_m else {"type": "fix", "value": 1},
        "point_unit": "radius_m",
        "multiplier": 1,
        "min_radius": 2 if chart.radius_m else 5,
        "max_radius": 10_000,
        "dimension": chart.series or None,
        "color_scheme_type": "categorical_palette" if chart.series else "fixed_color",
        "color_scheme": "supersetColors",
        "color_picker": {"r": 31, "g": 119, "b": 180, "a": 0.15 if chart.radius_m else 0.8},
        "legend_position": "tr" if chart.series else None,
        "filter_nulls": True,
    }


def _lines() -> Params:
    return {
        "viz_type": "deck_geojson",
        "geojson": "feature",
        "fill_color_picker": _NO_COLOUR,
        "stroke_color_picker": _NO_COLOUR,
        "stroked": True,
        "line_width": 3,
        "line_width_unit": "pixels",
        "filter_nulls": True,
    }
