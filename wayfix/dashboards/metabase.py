"""Installs the connection and the accuracy dashboard in Metabase. Objects are found again by name."""

from typing import Any
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5

from wayfix.dashboards.api import Api, Order
from wayfix.dashboards.definition import Chart, Dashboard, Filter, read_dashboards
from wayfix.dashboards.source import Source

_COLUMNS_PER_UNIT = 2  # Metabase's grid is 24 wide
_ROWS_PER_UNIT = 2
_REPORTS_HOME = ("anon-tracking-enabled", "check-for-updates")

Json = dict[str, Any]


def install(api: Api, source: Source, order: Order) -> list[str]:
    """Gives the dashboard's address."""
    _log_in(api, order)
    _keep_local(api, order.tiles)
    database_id = _connect(api, source, order)
    dashboard = read_dashboards()["accuracy"]
    collection = _Collection(api, order.name)

    def save_card(name: str, query: str, filters: list[Filter], **look: Any) -> int:
        native = {"query": query, "template-tags": {each.column: _template_tag(each) for each in filters}}
        dataset_query = {"type": "native", "database": database_id, "native": native}
        return collection.save("card", {"name": name, "dataset_query": dataset_query, **look})

    parameters = []
    for each in dashboard.filters:
        card_id = save_card(f"Values of {each.title}", each.sql(), [], display="table", visualization_settings={})
        parameters.append(_parameter(each, card_id))

    dashcards: list[Json] = []
    top = 0
    for row in dashboard.rows():
        left = 0
        for chart in row:
            filters = [each for each in dashboard.filters if each.column in source.views[chart.view].columns]
            query = chart.sql(" ".join(f"[[and {each.column} = {{{{{each.column}}}}}]]" for each in filters))
            card_id = save_card(chart.title, query, filters, **_look(chart, bool(order.tiles)))
            dashcards.append({"id": -1 - len(dashcards), **_dashcard(chart, card_id, filters, top, left)})
            left += chart.width
        top += max(map(_rows_high, row))
    return [f"{api.url}/dashboard/{_save_dashboard(api, collection, dashboard, parameters, dashcards)}"]


def _log_in(api: Api, order: Order) -> None:
    """A new Metabase gets its first administrator."""
    properties = api.call("GET", "/api/session/properties")
    if properties.get("has-user-setup"):
        session = api.call("POST", "/api/session", {"username": order.user, "password": order.password})
    else:
        user = {"email": order.user, "password": order.password}
        prefs = {"site_name": "wayfix", "allow_tracking": False}
        session = api.call("POST", "/api/setup", {"token": properties["setup-token"], "user": user, "prefs": prefs})
    api.session.headers["X-Metabase-Session"] = session["id"]


def _keep_local(api: Api, tiles: str | None) -> None:
    """Set-up turns tracking on, whatever it is told."""
    wanted: Json = dict.fromkeys(_REPORTS_HOME, False) | ({"map-tile-server-url": tiles} if tiles else {})
    properties = api.call("GET", "/api/session/properties")
    for setting, value in wanted.items():
        if properties.get(setting) != value:
            api.call("PUT", f"/api/setting/{setting}", {"value": value})


def _connect(api: Api, source: Source, order: Order) -> int:
    ssl_mode = source.options.get("sslmode", "prefer")
    details = {
        "host": source.host,
        "port": source.port,
        "dbname": source.database,
        "user": source.user,
        "password": source.password,
        "schema-filters-type": "inclusion",
        "schema-filters-patterns": "reporting",
        "ssl": ssl_mode not in ("disable", "allow", "prefer"),
        "ssl-mode": ssl_mode,
    }
    if "sslrootcert" in source.options:
        details["additional-options"] = urlencode({"sslrootcert": source.options["sslrootcert"]}, safe="/")
    # Without these, Metabase would keep lists of the views' values, which outlast hiding and erasure.
    no_scans = {"is_full_sync": False, "is_on_demand": False, "auto_run_queries": False}
    database = {"name": order.name, "engine": "postgres", "details": details, **no_scans}
    earlier = next((each for each in api.call("GET", "/api/database")["data"] if each["name"] == order.name), None)
    if not earlier:
        return api.call("POST", "/api/database", database)["id"]
    if not order.replaces:
        source.require_same(order.name, *map(earlier["details"].get, ("host", "port", "dbname")))
    api.call("PUT", f"/api/database/{earlier['id']}", database)
    api.call("POST", f"/api/database/{earlier['id']}/sync_schema")
    return earlier["id"]


class _Collection:
    def __init__(self, api: Api, name: str) -> None:
        self._api = api
        found = [
            each for each in api.call("GET", "/api/collection") if (each["name"], each.get("location")) == (name, "/")
        ]
        self._id = (found[0] if found else api.call("POST", "/api/collection", {"name": name}))["id"]
        items = api.call("GET", f"/api/collection/{self._id}/items")["data"]
        self._item_ids = {(item["model"], item["name"]): item["id"] for item in items}

    def save(self, model: str, item: Json) -> int:
        item = item | {"collection_id": self._id}
        if item_id := self._item_ids.get((model, item["name"])):
            return self._api.call("PUT", f"/api/{model}/{item_id}", item)["id"]
        return self._api.call("POST", f"/api/{model}", item)["id"]


def _save_dashboard(
    api: Api, collection: _Collection, dashboard: Dashboard, parameters: list[Json], dashcards: list[Json]
) -> int:
    dashboard_id = collection.save("dashboard", {"name": dashboard.title, "description": dashboard.about})
    # Cards with negative ids are new, and those that are not listed are taken off.
    layout = {"parameters": parameters, "dashcards": dashcards, "tabs": [], "width": "full"}
    api.call("PUT", f"/api/dashboard/{dashboard_id}", layout)
    return dashboard_id


def _template_tag(each: Filter) -> Json:
    return {
        "id": str(uuid5(NAMESPACE_URL, each.column)),
        "name": each.column,
        "display-name": each.title,
        "type": "text",
    }


def _parameter(each: Filter, card_id: int) -> Json:
    return {
        "id": each.column,
        "slug": each.column,
        "name": each.title,
        "type": "string/=",
        "sectionId": "string",
        "isMultiSelect": False,
        "values_query_type": "list",
        "values_source_type": "card",
        "values_source_config": {"card_id": card_id, "value_field": ["field", each.column, {"base-type": "type/Text"}]},
    }


def _rows_high(chart: Chart) -> int:
    return round(chart.height * _ROWS_PER_UNIT)


def _dashcard(chart: Chart, card_id: int, filters: list[Filter], top: int, left: int) -> Json:
    return {
        "card_id": card_id,
        "visualization_settings": {},
        "row": top,
        "col": left * _COLUMNS_PER_UNIT,
        "size_x": chart.width * _COLUMNS_PER_UNIT,
        "size_y": _rows_high(chart),
        "parameter_mappings": [
            {"parameter_id": each.column, "card_id": card_id, "target": ["variable", ["template-tag", each.column]]}
            for each in filters
        ],
    }


def _look(chart: Chart, has_tiles: bool) -> Json:
    display: str = chart.kind
    series = [chart.series] if chart.series else []
    settings: Json = {}
    if chart.kind == "table" and len(chart.columns) == 1:
        display = "scalar"
    elif chart.kind == "points" and has_tiles:
        display = "map"
        settings = {"map.type": "pin", "map.longitude_column": "lon", "map.latitude_column": "lat"}
    elif chart.kind == "points":
        # Metabase's own map always fetches tiles.
        display = "scatter"
        settings = {
            "graph.dimensions": ["lon", *series],
            "graph.metrics": ["lat"],
            "graph.y_axis.unpin_from_zero": True,
        }
    elif chart.y:
        percent = {"number_style": "percent"}
        settings = {
            "graph.dimensions": [chart.x, *series],
            "graph.metrics": list(chart.y),
            "graph.x_axis.title_text": chart.x_title,
            "graph.y_axis.title_text": chart.y_title,
            "graph.y_axis.auto_split": False,
            "column_settings": {f'["name","{label}"]': percent for label in chart.y if chart.is_share},
        }
        if chart.log_axis:
            settings[f"graph.{chart.log_axis}_axis.scale"] = "log"
    return {"display": display, "description": chart.about or None, "visualization_settings": settings}
