"""Road maps drawn as text. A character is 10 m wide and high; letters are points of roads, and digits are fixes."""

from dataclasses import dataclass, field
from textwrap import dedent
from xml.sax.saxutils import quoteattr

import numpy as np
import shapely
from pyproj import Proj

CELL_M = 10


@dataclass
class Grid:
    picture: str
    roads: str  # such as "abc >de": each word is a road through those points, and > makes it one-way
    tags: dict[str, dict[str, str]] = field(default_factory=dict)  # by road
    restrictions: tuple[str, ...] = ()  # such as "no_left_turn ab b bc", with a point or a road in the middle
    origin: tuple[float, float] | None = None
    is_plain: bool = False  # a CSV file, in which roads meet by coordinates; otherwise OpenStreetMap

    def __getitem__(self, name: str) -> tuple[float, float]:
        ((row, column),) = (
            (row, line.index(name)) for row, line in enumerate(dedent(self.picture).splitlines()) if name in line
        )
        projection = Proj(proj="aeqd", lon_0=self.origin[0], lat_0=self.origin[1], ellps="WGS84")
        lon, lat = projection(column * CELL_M, -row * CELL_M, inverse=True)
        return round(lon, 7), round(lat, 7)

    def point(self, name: str) -> str:
        return "SRID=4326;POINT({} {})".format(*self[name])

    def track(self, fixes: str, seconds, radii_m=None) -> str:
        """Seconds are the fixes' times, or the period between them."""
        times = np.arange(len(fixes)) * seconds if np.isscalar(seconds) else seconds
        rows = zip(fixes, radii_m or ["NaN"] * len(fixes), times, strict=True)
        return f"LINESTRING ZM ({', '.join('{} {} {} {}'.format(*self[name], *rest) for name, *rest in rows)})"

    def spell(self, wkb: bytes) -> str:
        """The named points that a line passes, in order."""
        names = {self[name]: name for name in self.picture if name.isalpha()}
        passed = shapely.get_coordinates(shapely.from_wkb(wkb)).round(7).tolist()
        return "".join(names.get(tuple(point), "") for point in passed)

    def csv_rows(self) -> list[str]:
        return [
            f"{word},{word[0] == '>'},{self.tags.get(word.lstrip('>'), {}).get('maxspeed', 50)},"
            f'"{shapely.LineString([self[name] for name in word.lstrip(">")])}"'
            for word in self.roads.split()
        ]

    def osm_elements(self, first_id: int) -> tuple[list[str], list[str], list[str]]:
        points = sorted(filter(str.isalpha, self.picture))
        ids = {name: first_id + number for number, name in enumerate(points + self.roads.replace(">", "").split())}

        def tagged(**tags):
            return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())

        nodes = ['<node id="{}" lon="{}" lat="{}"/>'.format(ids[name], *self[name]) for name in points]
        ways = []
        for word in self.roads.split():
            road = word.lstrip(">")
            tags = {"highway": "secondary", "name": road, "oneway": "yes" if word[0] == ">" else "no"}
            members = "".join(f'<nd ref="{ids[name]}"/>' for name in road)
            ways.append(f'<way id="{ids[road]}">{members}{tagged(**tags | self.tags.get(road, {}))}</way>')
        relations = []
        for number, (kind, *parts) in enumerate(map(str.split, self.restrictions)):
            members = "".join(
                f'<member type="{"way" if len(part) > 1 else "node"}" ref="{ids[part]}" role="{role}"/>'
                for part, role in zip(parts, ("from", "via", "to"), strict=True)
            )
            tags = tagged(type="restriction", restriction=kind)
            relations.append(f'<relation id="{first_id + number}">{members}{tags}</relation>')
        return nodes, ways, relations


def load_grids(case, grids: list[Grid]) -> None:
    """All in one workspace, far enough apart not to meet."""
    for number, grid in enumerate(grids):
        grid.origin = grid.origin or (5 + number / 4, 52)
    parts = [grid.osm_elements(1000 * number) for number, grid in enumerate(grids, 1) if not grid.is_plain]
    elements = "\n".join(element for kind in zip(*parts, strict=True) for own in kind for element in own)
    rows = [row for grid in grids if grid.is_plain for row in grid.csv_rows()]
    case.run(
        "load",
        case.write("roads.osm", f'<?xml version="1.0"?>\n<osm version="0.6">\n{elements}\n</osm>'),
        case.write("roads.csv", "\n".join(["id,oneway,speed_kmh,wkt", *rows])),
    )
