"""GPX 1.0 and 1.1. Track points are fixes; waypoints and route points are plans, and are only counted."""

import itertools
from collections import defaultdict
from datetime import UTC
from functools import lru_cache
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
        if (first := next(segment.iterchildren("{*}trkpt"), None)) is not None:
            columns = _regular_columns(segment, first) or _columns(segment)
            n_finished = len(columns["lon"]) - (not is_complete and local_name(segment[-1]) == "trkpt")
            for name, values in columns.items():
                self._columns[name] += values[:n_finished]
            self._columns["segment"] += [self.segment_number] * n_finished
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
        if np.any(times.is_zone_assumed):
            self._load.note("Times without a zone were read as UTC, as GPX defines them, whatever --timezone says.")
        lon, lat = degrees(texts.pop("lon"), "EW"), degrees(texts.pop("lat"), "NS")
        source, fix = (pc.utf8_lower(trimmed(texts.pop(name))) for name in ("source", "fix"))
        write_fixes(
            *(self._load, self._load.count_read(len(segments)), times, lon, lat),
            source=pc.if_else(pc.is_in(source, _SOURCES), source, None),
            flags={"no_fix": mask(pc.equal(fix, "none"))},
            segment=np.array(segments),
            **{name: plain_numbers(values) for name, values in texts.items()},
        )


def _regular_columns(segment: Any, first_point: Any) -> dict[str, list[Any]] | None:
    """The quick way, an XPath call per column, for a segment whose points all have the same parts."""
    n_points = len(segment)
    paths = {name: ((first_point.tag,), f"@{name}") for name in ("lon", "lat")}
    for column, names in _ANY_NAMESPACE.items():
        if (element := next(segment.iterdescendants(*names), None)) is not None:
            steps = [element, *itertools.takewhile(lambda above: above is not segment, element.iterancestors())]
            if steps[-1] is not first_point or (column == "time" and len(steps) != 2):
                return None
            paths[column] = (tuple(step.tag for step in reversed(steps)), "text()[1]")
    columns = {column: _xpath(*path)(segment) for column, path in paths.items()}
    if any(len(values) != n_points for values in columns.values()):
        return None
    return {column: [None] * n_points for column in _ELEMENTS} | columns


@lru_cache(maxsize=64)
def _xpath(tags: tuple[str, ...], ending: str) -> Any:
    """Finds at most one value per point, so that as many values as points means one from each."""
    from lxml import etree

    names = [etree.QName(tag) for tag in tags]
    point, *below = (f"n{n}:{name.localname}" if name.namespace else name.localname for n, name in enumerate(names))
    namespaces = {f"n{n}": name.namespace for n, name in enumerate(names) if name.namespace}
    path = "/".join([point, *(f"{step}[1]" for step in below), ending])
    return etree.XPath(path, namespaces=namespaces, smart_strings=False)


def _columns(segment: Any) -> dict[str, list[Any]]:
    points = list(segment.iterchildren("{*}trkpt"))
    columns = {name: [point.get(name) for point in points] for name in ("lon", "lat")}
    for column, names in _ANY_NAMESPACE.items():
        found: dict[Any, str | None] = {}
        for element in segment.iterdescendants(*names):
            point = element.getparent()
            # A time in an extension is not the time of the point.
            while column != "time" and point is not segment and (parent := point.getparent()) is not segment:
                point = parent
            found.setdefault(point, element.text)
        columns[column] = [found.get(point) for point in points]
    return columns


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
