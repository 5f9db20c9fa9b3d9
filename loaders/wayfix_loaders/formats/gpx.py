"""GPX 1.0 and 1.1. Track points are fixes; waypoints and route points are plans, and are only counted."""

from collections import defaultdict
from datetime import UTC
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.fixes import write_fixes
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.values.numbers import degrees, plain_numbers
from wayfix_loaders.values.text import mask, trimmed
from wayfix_loaders.values.times import TimeReader
from wayfix_loaders.xml_stream import growing_tree, local_name, root_name

# Per column: the names of the element that holds it, under the point or anywhere in its extensions.
_ELEMENTS = {
    "time": ("time",),
    "altitude_m": ("ele",),
    "speed_mps": ("speed",),
    "heading_deg": ("course", "bearing"),
    "accuracy_m": ("accuracy", "hAcc"),
    "satellites": ("sat",),
    "hdop": ("hdop",),
    "source": ("src",),
    "fix": ("fix",),
}
_ANY_NAMESPACE = {column: [f"{{*}}{name}" for name in names] for column, names in _ELEMENTS.items()}
_SOURCES = pa.array(["gps", "network", "fused", "wifi", "cell", "passive"])
_BATCH_POINTS = 20_000


class _Points:
    def __init__(self, load: Load) -> None:
        self._load = load
        self._time_reader = TimeReader(load.options, assumed_zone=UTC)
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self.segment_number = 1

    def take(self, segment: Any, is_complete: bool) -> None:
        """Move the finished points out of a segment."""
        points = list(segment.iterchildren("{*}trkpt"))
        n_finished = len(points) - (not is_complete and bool(points) and points[-1].getnext() is None)
        if n_finished:
            for name in ("lon", "lat"):
                self._columns[name] += [point.get(name) for point in points[:n_finished]]
            for column in _ELEMENTS:
                self._columns[column] += _values(segment, points, column)[:n_finished]
            self._columns["segment"] += [self.segment_number] * n_finished
        del points
        del segment[: None if is_complete else -1]
        self.segment_number += is_complete
        if len(self._columns["lon"]) >= _BATCH_POINTS:
            self.write()

    def write(self) -> None:
        segments = self._columns.pop("segment", None)
        texts = {name: pa.array(values, pa.string()) for name, values in self._columns.items()}
        self._columns.clear()
        if not segments:
            return
        times = self._time_reader.read(texts.pop("time"))
        lon, lat = degrees(texts.pop("lon"), "EW"), degrees(texts.pop("lat"), "NS")
        source, fix = (pc.utf8_lower(trimmed(texts.pop(name))) for name in ("source", "fix"))
        write_fixes(
            *(self._load, self._load.count_read(len(segments)), times, lon, lat),
            source=pc.if_else(pc.is_in(source, _SOURCES), source, None),
            flags={"no_fix": mask(pc.equal(fix, "none"))},
            segment=np.array(segments),
            **{name: plain_numbers(values) for name, values in texts.items()},
        )


def _values(segment: Any, points: list[Any], column: str) -> list[str | None]:
    """One text or None per point."""
    names = _ANY_NAMESPACE[column]
    if (first := next(segment.iterdescendants(*names), None)) is None:
        return [None] * len(points)
    if first.getparent() is points[0] and len(points) > 8:
        # Usually every point has the element, and one XPath call fetches them all.
        texts = _first_text_of_each(points[0].tag, first.tag)(segment)
        if len(texts) == len(points):
            return texts
    found: dict[Any, str | None] = {}
    for element in segment.iterdescendants(*names):
        point = element.getparent()
        # A time in an extension is not the time of the point.
        while column != "time" and point is not segment and (parent := point.getparent()) is not segment:
            point = parent
        found.setdefault(point, element.text)
    return [found.get(point) for point in points]


@cache
def _first_text_of_each(point_tag: str, child_tag: str) -> Any:
    from lxml import etree

    names = {"p": etree.QName(point_tag), "c": etree.QName(child_tag)}
    point, child = (
        f"{prefix}:{name.localname}" if name.namespace else name.localname for prefix, name in names.items()
    )
    namespaces = {prefix: name.namespace for prefix, name in names.items() if name.namespace}
    return etree.XPath(f"{point}/{child}[1]/text()[1]", namespaces=namespaces, smart_strings=False)


def _read(load: Load, source: Source) -> None:
    points = _Points(load)
    n_planned = 0
    for root, is_complete in growing_tree(source, b"</trkpt>"):
        for child in root:
            is_child_complete = is_complete or child.getnext() is not None
            if local_name(child) == "trk":
                for segment in child.iterchildren("{*}trkseg"):
                    points.take(segment, is_child_complete or segment.getnext() is not None)
            if is_child_complete or local_name(child) == "trk":
                finished = [child] if is_child_complete else child[:-1]
                n_planned += sum(1 for part in finished for _ in part.iter("{*}wpt", "{*}rtept"))
                strays = sum(1 for part in finished for _ in part.iter("{*}trkpt"))
                load.reject(load.count_read(strays), "a track point outside a track segment")
                del child[:-1]
        del root[:-1]
    points.write()
    load.count_read(n_planned)
    load.pass_over("a waypoint or route point, which is not a measurement", n_planned)


FORMATS = [Format("gpx", lambda source: root_name(source) == "gpx", _read, order=30)]
