"""What a file in definitions/ says about a dashboard. Its columns, measures and conditions are SQL."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

GRID_WIDTH = 12
MAX_ROWS = 100_000  # a day of one fix a second fits


class Chart(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    title: str
    kind: Literal["bar", "line", "table", "points", "lines"]
    view: str
    about: str = ""
    width: int = 6
    height: float = 4  # in units of about 100 pixels
    where: str = "true"
    order: list[str] = []  # the columns that a table is sorted by
    is_descending: bool = False
    # Bars and lines
    x: str = ""
    y: dict[str, str] = {}  # label: aggregate
    series: str = ""  # on a map of points, the column that colours them
    x_title: str = ""
    y_title: str = ""
    is_share: bool = False
    is_stacked: bool = False
    is_crowded: bool = False  # slants the labels of x
    log_axis: Literal["", "x", "y"] = ""
    # Tables
    columns: dict[str, str] = {}  # label: expression
    # Maps
    radius_m: str = ""
    colour: str = "'#1f77b4'"

    def sql(self, conditions: str = "") -> str:
        """The chart's rows. Each of the further conditions starts with `and`."""
        keys = [column for column in (self.x, self.series) if column]
        labelled = [f'{expression} as "{label}"' for label, expression in (self.y | self.columns).items()]
        shown = {"points": ["lon", "lat"], "lines": ["geojson"]}.get(self.kind, []) + keys + labelled
        query = f"select {', '.join(shown)}\nfrom reporting.{self.view}\nwhere ({self.where}) {conditions}"
        if self.y:
            query += f"\ngroup by {', '.join(keys)}\norder by {', '.join(keys)}"
        elif self.order:
            query += "\norder by " + ", ".join(f"{each} desc" if self.is_descending else each for each in self.order)
        return f"{query}\nlimit {MAX_ROWS}"


class Filter(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """It applies to the charts whose view has the column."""

    title: str
    column: str
    view: str  # lists the values
    where: str = "true"
    is_required: bool = False  # takes exactly one value, of those that earlier such filters leave; at first the first
    is_descending: bool = False

    def sql(self, conditions: str = "") -> str:
        values = f"select distinct {self.column} from reporting.{self.view} where ({self.where}) {conditions}"
        return f"{values} order by 1{' desc' if self.is_descending else ''}"


NOTICE = Chart("Access", "table", "access_status", width=GRID_WIDTH, height=1.3, columns={"Notice": "notice"})


class Dashboard(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    title: str
    about: str
    charts: list[Chart]
    filters: list[Filter] = []

    @property
    def views(self) -> set[str]:
        return {NOTICE.view, *(chart.view for chart in self.charts), *(each.view for each in self.filters)}

    def rows(self) -> Iterator[list[Chart]]:
        """The access notice, then as many charts to a row as fit."""
        row = [NOTICE]
        for chart in self.charts:
            if sum(each.width for each in row) + chart.width > GRID_WIDTH:
                yield row
                row = []
            row.append(chart)
        yield row


def read_dashboards() -> dict[str, Dashboard]:
    paths = sorted((Path(__file__).parent / "definitions").glob("*.toml"))
    return {path.stem: msgspec.toml.decode(path.read_bytes(), type=Dashboard) for path in paths}
