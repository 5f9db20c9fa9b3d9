"""OpenStreetMap extracts, as PBF or XML."""

import re

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.xml_stream import root_name


def _detect_pbf(source: Source) -> bool:
    return source.head[4:15] == b"\x0a\x09OSMHeader"


def _read_pbf(load: Load, source: Source) -> None:
    from wayfix_loaders.maps.osm import Extract

    with source.local_path() as path:
        Extract(load, path, "pbf").read()


def _read_xml(load: Load, source: Source) -> None:
    from wayfix_loaders.maps.osm import Extract

    if root_name(source) == "osmChange" or source.search(rb"""action=["']delete["']"""):
        raise BadInput("holds edits to OpenStreetMap, not a map; load an extract")
    overpass_date = re.search(r'osm_base="([\dTZ:-]{20})"', source.head_text)
    has_new_nodes = source.search(rb"""<nd\s+ref=["']-""") is not None
    with source.local_path() as path:
        Extract(load, path, "osm").read(overpass_date[1] if overpass_date else None, has_new_nodes=has_new_nodes)


FORMATS = [
    Format("osm_pbf", _detect_pbf, _read_pbf),
    Format("osm_xml", lambda source: root_name(source) in ("osm", "osmChange"), _read_xml),
]
