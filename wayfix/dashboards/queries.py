"""The SQL behind a dashboard as it first opens, for checking and timing it without a tool."""

import psycopg
from psycopg import sql

from wayfix.dashboards.definition import NOTICE, Dashboard
from wayfix.dashboards.source import read_views


def opening_queries(connection: psycopg.Connection, dashboard: Dashboard) -> dict[str, str]:
    """By the title of the filter or chart. Each required filter takes its first value."""
    views, queries = read_views(connection), {}
    chosen: dict[str, str] = {}

    def conditions(view: str) -> str:
        return " ".join(f"and {column} = {value}" for column, value in chosen.items() if column in views[view].columns)

    for each in dashboard.filters:
        queries[f"{each.title} filter"] = query = each.sql(conditions(each.view))
        if each.is_required:
            (value,) = connection.execute(query).fetchone() or (None,)
            chosen[each.column] = sql.quote(value, connection)
    return queries | {chart.title: chart.sql(conditions(chart.view)) for chart in (NOTICE, *dashboard.charts)}
