"""Installs the dashboards in Apache Superset, as one bundle of assets that overwrites the last."""

import io
import zipfile
from typing import Any
from uuid import UUID, uuid5

import yaml
from sqlalchemy import URL

from wayfix.dashboards import superset_charts
from wayfix.dashboards.api import Api, Order
from wayfix.dashboards.definition import NOTICE, Chart, Dashboard, read_dashboards
from wayfix.dashboards.source import Source

_NAMESPACE = UUID("6f0d3c2e-5b1a-4c87-9e44-7a1d2f8b9c30")
_HEIGHT_UNITS = 13  # of 8 pixels each

Asset = dict[str, Any]


def install(api: Api, source: Source, order: Order) -> list[str]:
    """Gives the dashboards' addresses."""
    login = {"username": order.user, "password": order.password, "provider": "db"}
    token = api.call("POST", "/api/v1/security/login", login)["access_token"]
    api.session.headers.update({"Authorization": f"Bearer {token}", "Referer": api.url})
    api.session.headers["X-CSRFToken"] = api.call("GET", "/api/v1/security/csrf_token/")["result"]

    named = f"(filters:!((col:database_name,opr:eq,value:'{order.name}')))"
    for earlier in api.call("GET", "/api/v1/database/", params={"q": named})["ids"]:
        if not order.replaces:
            address = api.call("GET", f"/api/v1/database/{earlier}/connection")["result"]["parameters"]
            source.require_same(order.name, address.get("host"), address.get("port"), address.get("database"))

    bundle = Bundle(source, order)
    api.call("POST", "/api/v1/database/test_connection/", {"sqlalchemy_uri": bundle.database_uri})
    api.call("POST", "/api/v1/assets/import/", files={"bundle": ("wayfix.zip", bundle.zipped(), "application/zip")})
    return [f"{api.url}/superset/dashboard/{order.name}-{key}/" for key in read_dashboards()]


class Bundle:
    """It holds the role's password, so it is never written to disk."""

    def __init__(self, source: Source, order: Order) -> None:
        self._source, self._order = source, order
        self.database_uri = URL.create(
            "postgresql+psycopg2",
            source.user,
            source.password,
            source.host,
            source.port,
            source.database,
            source.options | {"options": "-c timezone=UTC"},
        ).render_as_string(hide_password=False)

    def assets(self) -> dict[str, Asset]:
        """By file name."""
        assets = {"databases/wayfix": self._database()}
        assets |= {f"datasets/wayfix/{view}": self._dataset(view) for view in self._source.views}
        for key, dashboard in read_dashboards().items():
            assets[f"dashboards/{key}"] = self._dashboard(key, dashboard)
            assets |= self._choices(key, dashboard)
            for chart in (NOTICE, *dashboard.charts):
                assets[f"charts/{self._chart_uuid(chart)}"] = self._chart(chart)
        return {f"{name}.yaml": asset | {"version": "1.0.0"} for name, asset in assets.items()}

    def zipped(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, asset in {"metadata.yaml": {"version": "1.0.0", "type": "assets"}, **self.assets()}.items():
                archive.writestr(f"wayfix/{name}", yaml.safe_dump(asset))
        return content.getvalue()

    def _uuid(self, *names: str) -> str:
        return str(uuid5(_NAMESPACE, "/".join([self._order.name, *names])))

    def _chart_uuid(self, chart: Chart) -> str:
        return self._uuid("chart", chart.view, chart.title)

    def _database(self) -> Asset:
        return {
            "uuid": self._uuid("database"),
            "database_name": self._order.name,
            "sqlalchemy_uri": self.database_uri,
            "expose_in_sqllab": True,
            "allow_csv_upload": False,
            "allow_dml": False,
            "cache_timeout": -1,  # never, or what is hidden or erased would still show
            "extra": {},
        }

    def _dataset(self, name: str) -> Asset:
        view = self._source.views[name]
        columns = [
            {
                "column_name": column,
                "type": column_type.upper(),
                "description": description,
                "is_dttm": column_type.startswith(("date", "timestamp")),
                "groupby": True,
                "filterable": True,
            }
            for column, (column_type, description) in view.columns.items()
        ]
        for dashboard in read_dashboards().values():
            for chart in dashboard.charts:
                if chart.view == name:
                    columns += superset_charts.calculated_columns(chart)
        return {
            "uuid": self._uuid("dataset", name),
            "database_uuid": self._uuid("database"),
            "schema": "reporting",
            "table_name": name,
            "description": view.description,
            "columns": columns,
            "metrics": [{"metric_name": "count", "expression": "count(*)"}],
        }

    def _choices(self, key: str, dashboard: Dashboard) -> dict[str, Asset]:
        """Values for the required filters. Superset shows nothing, not even the notice, while one has none."""
        assets, columns = {}, []
        for each in dashboard.filters:
            if each.is_required:
                columns.append(each.column)
                name, rows = f"{key}_{each.column}_choices", f"from reporting.{each.view} where {each.where}"
                nothing = ", ".join(["'(none)'"] * len(columns))
                placeholder = f"select {nothing} where not exists (select 1 {rows})"
                assets[f"datasets/wayfix/{name}"] = self._dataset(each.view) | {
                    "uuid": self._uuid("dataset", name),
                    "table_name": name,
                    "sql": f"select {', '.join(columns)} {rows} union all {placeholder}",
                    "columns": [{"column_name": column, "type": "TEXT"} for column in columns],
                }
        return assets

    def _chart(self, chart: Chart) -> Asset:
        params = superset_charts.params(chart, self._order.tiles)
        return {
            "uuid": self._chart_uuid(chart),
            "dataset_uuid": self._uuid("dataset", chart.view),
            "slice_name": chart.title,
            "description": chart.about,
            "viz_type": params["viz_type"],
            "params": params,
        }

    def _dashboard(self, key: str, dashboard: Dashboard) -> Asset:
        numbers = {chart.title: number for number, chart in enumerate([NOTICE, *dashboard.charts], 1)}
        return {
            "uuid": self._uuid("dashboard", key),
            "dashboard_title": f"{self._order.name}: {dashboard.title}",
            "description": dashboard.about,
            "slug": f"{self._order.name}-{key}",
            "published": True,
            "position": self._position(dashboard, numbers),
            "metadata": {
                "native_filter_configuration": self._filters(key, dashboard, numbers),
                "filter_bar_orientation": "HORIZONTAL",
                "cross_filters_enabled": False,
            },
        }

    def _position(self, dashboard: Dashboard, numbers: dict[str, int]) -> Asset:
        position: Asset = {"DASHBOARD_VERSION_KEY": "v2"}

        def add(path: list[str], kind: str, **meta: Any) -> None:
            *parents, name = path
            position[name] = {"id": name, "type": kind, "parents": parents, "children": [], "meta": meta}
            if parents:
                position[parents[-1]]["children"].append(name)

        add(["ROOT_ID"], "ROOT")
        add(["ROOT_ID", "GRID_ID"], "GRID")
        for row_number, row in enumerate(dashboard.rows()):
            path = ["ROOT_ID", "GRID_ID", f"ROW-{row_number}"]
            add(path, "ROW", background="BACKGROUND_TRANSPARENT")
            for chart in row:
                number = numbers[chart.title]
                size = {"width": chart.width, "height": round(chart.height * _HEIGHT_UNITS)}
                add([*path, f"CHART-{number}"], "CHART", chartId=number, uuid=self._chart_uuid(chart), **size)
        return position

    def _filters(self, key: str, dashboard: Dashboard, numbers: dict[str, int]) -> list[Asset]:
        filters: list[Asset] = []
        for each in dashboard.filters:
            unaffected = [
                numbers[chart.title]
                for chart in (NOTICE, *dashboard.charts)
                if each.column not in self._source.views[chart.view].columns
            ]
            dataset = f"{key}_{each.column}_choices" if each.is_required else each.view
            filters.append(
                {
                    "id": f"NATIVE_FILTER-{each.column}",
                    "type": "NATIVE_FILTER",
                    "filterType": "filter_select",
                    "name": each.title,
                    "targets": [{"column": {"name": each.column}, "datasetUuid": self._uuid("dataset", dataset)}],
                    "adhoc_filters": [] if each.is_required else superset_charts.conditions(each.where),
                    "scope": {"rootPath": ["ROOT_ID"], "excluded": unaffected},
                    "cascadeParentIds": [earlier["id"] for earlier in filters if earlier["requiredFirst"]],
                    "requiredFirst": each.is_required,
                    "controlValues": {
                        "multiSelect": not each.is_required,
                        "enableEmptyFilter": each.is_required,
                        "defaultToFirstItem": each.is_required,
                        "searchAllOptions": True,  # beyond the first thousand
                        "sortAscending": not each.is_descending,
                    },
                    "defaultDataMask": {"extraFormData": {}, "filterState": {}, "ownState": {}},
                }
            )
        return filters
