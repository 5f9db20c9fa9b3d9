"""An OpenStreetMap extract. A record is an object tagged as a road, tram line, restriction, land use or address."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import osmium
import shapely
from osmium.filter import IdFilter, KeyFilter

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.maps.features import valid_area
from wayfix_loaders.maps.road_values import NOT_ROADS, ONEWAY, ROUTING_TAGS, implied_oneway, speed_kmh

_BATCH_ROWS = 20_000
_HISTORY = "is a history file, with several versions of each road; cut it to one date with `osmium time-filter`"
_CLIPPED = "its nodes lie outside the extract"
_NO_TIME = datetime(1970, 1, 1, tzinfo=UTC)
_KEPT_TAGS = frozenset(ROUTING_TAGS)

Position = tuple[float, float]
Tags = dict[str, str]


class Extract:
    """Nodes, relations and ways are read in passes of their own, since Overpass writes them in any order."""

    def __init__(self, load: Load, path: Path, file_format: str) -> None:
        self._load = load
        self._file = osmium.io.File(str(path), file_format)
        self._index = osmium.index.create_map("flex_mem")
        self._locations = osmium.NodeLocationsForWays(self._index)
        self._locations.ignore_errors()
        self._new_nodes: dict[int, Position] = {}
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._newest_edit = _NO_TIME

    def read(self, stated_date: str | None = None, *, has_new_nodes: bool = False) -> None:
        try:
            header = osmium.FileProcessor(self._file, osmium.osm.NOTHING).header
            if header.has_multiple_object_versions:
                raise BadInput(_HISTORY)
            if has_new_nodes:
                # Editors give negative ids to new objects, and osmium's index takes none.
                nodes = self._objects(osmium.osm.NODE)
                self._new_nodes = {node.id: at for node, _ in nodes if node.id < 0 and (at := _position(node))}
            self._read_nodes()
            self._read_ways()
            self._read_relations()
        except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
            raise BadInput(f"is damaged or cut off ({str(error)[:150]})") from error
        for table in list(self._rows):
            self._flush(table)
        if date := stated_date or header.get("osmosis_replication_timestamp"):
            self._load.note(f"The map is as of {date}.")
        elif self._newest_edit > _NO_TIME:
            self._load.note(f"The extract states no date; its newest edit is of {self._newest_edit:%Y-%m-%d}.")
        else:
            self._load.note("The extract states no date.")
        self._load.note("Map data: OpenStreetMap contributors, ODbL.")

    def _objects(self, kind: Any, *filters: Any) -> Iterator[tuple[Any, Tags]]:
        processor: Any = osmium.FileProcessor(self._file, kind)
        for each in filters:
            processor.with_filter(each)
        previous = None
        for found in processor:
            identity = found.id, found.version
            if not found.visible or (previous and identity[0] == previous[0] and identity != previous):
                raise BadInput(_HISTORY)
            if identity != previous:
                self._newest_edit = max(self._newest_edit, found.timestamp)
                yield found, dict(found.tags)
            previous = identity

    def _read_nodes(self) -> None:
        for node, tags in self._objects(osmium.osm.NODE, self._locations, KeyFilter("addr:housenumber")):
            self._add_address(tags, _position(node))

    def _read_ways(self) -> None:
        wanted = KeyFilter("highway", "railway", "landuse", "addr:housenumber")
        for way, tags in self._objects(osmium.osm.WAY, wanted, self._locations):
            node_ids, positions = self._vertices(way)
            if "highway" in tags:
                self._add_road(way.id, tags["highway"], tags, node_ids, positions)
            if tags.get("railway") == "tram":
                self._add_road(way.id, "tram", tags, node_ids, positions)
            self._add_outlined(tags, [positions])

    def _read_relations(self) -> None:
        areas = []
        for relation, tags in self._objects(osmium.osm.RELATION, KeyFilter("type")):
            if tags["type"].startswith("restriction"):
                self._add_restriction(tags, [(member.role, member.type, member.ref) for member in relation.members])
            elif tags["type"] == "multipolygon" and ("landuse" in tags or "addr:housenumber" in tags):
                areas.append((tags, [member.ref for member in relation.members if member.type == "w"]))
        if areas:
            wanted = {way_id for _, way_ids in areas for way_id in way_ids}
            filters = [IdFilter(wanted)] if 0 < min(wanted, default=0) <= max(wanted) < 1 << 36 else []
            ways = self._objects(osmium.osm.WAY, *filters, self._locations)
            outlines = {way.id: self._vertices(way)[1] for way, _ in ways if way.id in wanted}
            for tags, way_ids in areas:
                self._add_outlined(tags, [outlines.get(way_id, [None]) for way_id in way_ids])

    def _vertices(self, way: Any) -> tuple[list[int], list[Position | None]]:
        nodes = list(way.nodes)
        return [node.ref for node in nodes], [_position(node) or self._new_nodes.get(node.ref) for node in nodes]

    def _add_road(
        self, way_id: int, road_class: str, tags: Tags, node_ids: list[int], positions: list[Position | None]
    ) -> None:
        number = self._load.count_one()
        if road_class in NOT_ROADS or tags.get("area") == "yes":
            self._load.pass_over("not a usable road: planned, closed, a platform or an area")
            return
        runs = itertools.groupby(zip(node_ids, positions, strict=True), lambda vertex: vertex[1] is not None)
        pieces = [piece for is_present, run in runs if is_present and len(piece := list(run)) > 1]
        if not pieces:
            self._load.reject(number, _CLIPPED)
        elif None in positions:
            self._load.note("Some ways leave the extract. They were cut there, and the holes were not bridged.")
        row = {
            "source_id": str(way_id),
            "class": road_class,
            "name": tags.get("name"),
            "oneway": ONEWAY.get(tags.get("oneway", "").lower(), implied_oneway(road_class, tags.get("junction"))),
            "speed_kmh": speed_kmh(tags.get("maxspeed", "")),
            "tags": {name: value for name, value in tags.items() if name in _KEPT_TAGS},
        }
        for index, piece in enumerate(pieces):
            ids, line = zip(*piece, strict=True)
            geometry = {"node_ids": ids, "geom": shapely.linestrings(line).wkb}
            self._add("roads", number, **row, **geometry, n_records=index == 0)

    def _add_outlined(self, tags: Tags, outlines: list[list[Position | None]]) -> None:
        if "landuse" not in tags and "addr:housenumber" not in tags:
            return
        area = None
        if outlines and all(len(outline) > 1 and None not in outline for outline in outlines):
            lines = shapely.MultiLineString(outlines)
            if lines.boundary.is_empty:
                area = valid_area(shapely.build_area(shapely.node(lines)))
        if "landuse" in tags:
            number = self._load.count_one()
            if area:
                self._add("land_uses", number, land_use=tags["landuse"], geom=area.wkb)
            else:
                self._load.reject(number, "an outline that is not closed within the extract")
        if "addr:housenumber" in tags:
            self._add_address(tags, area.point_on_surface().coords[0] if area else None)

    def _add_address(self, tags: Tags, position: Position | None) -> None:
        number = self._load.count_one()
        if position is None:
            self._load.reject(number, "an address without a position or a closed outline")
            return
        label = f"{tags.get('addr:street') or tags.get('addr:place', '')} {tags['addr:housenumber']}".strip()
        flats = tags.get("building:flats", "")
        households = int(flats) if flats.isdecimal() and len(flats) < 6 else None
        self._add("addresses", number, label=label, lon=position[0], lat=position[1], households=households)

    def _add_restriction(self, tags: Tags, members: list[tuple[str, str, int]]) -> None:
        number = self._load.count_one()
        keys = ["restriction:motorcar", "restriction:motor_vehicle"]
        keys += ["restriction"] * (tags["type"] in ("restriction", "restriction:motorcar"))
        restriction = next((tags[name] for name in keys if name in tags), None)
        from_ways, via_nodes, via_ways, to_ways = (
            [ref for role, kind, ref in members if (role, kind) == wanted]
            for wanted in (("from", "w"), ("via", "n"), ("via", "w"), ("to", "w"))
        )
        if restriction is None:
            self._load.pass_over("a turn restriction for certain hours or vehicles only")
        elif not (from_ways and to_ways and len(via_nodes) + bool(via_ways) == 1):
            self._load.reject(number, "a turn restriction that lacks its from, via or to")
        else:
            row = {
                "restriction": restriction,
                "via_node": via_nodes[0] if via_nodes else None,
                "via_ways": via_ways or None,
                "tags": {name: value for name, value in tags.items() if name not in ("type", "restriction")},
            }
            for index, (from_way, to_way) in enumerate(itertools.product(from_ways, to_ways)):
                self._add("turn_restrictions", number, **row, from_way=from_way, to_way=to_way, n_records=index == 0)

    def _add(self, table: str, record_number: int, **row: Any) -> None:
        self._rows[table].append({"record_number": record_number, **row})
        if len(self._rows[table]) >= _BATCH_ROWS:
            self._flush(table)

    def _flush(self, table: str) -> None:
        rows = self._rows.pop(table)
        if table == "roads":
            for row, road_id in zip(rows, self._load.new_ids("road_id", len(rows)).tolist(), strict=True):
                row["road_id"] = road_id
        self._load.write_rows(table, rows)


def _position(node: Any) -> Position | None:
    location = node.location
    return (location.lon, location.lat) if location.valid() else None
