"""A road graph as two bare lists: NAME.nodes with lon and lat, NAME.arcs with from and to, counted from 0."""

import re

import numpy as np

from wayfix_loaders.errors import BadInput, NoEvidence
from wayfix_loaders.load import Load
from wayfix_loaders.maps.projection import Projection
from wayfix_loaders.registry import Format
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.delimited import text_table

_TWO_NUMBERS = re.compile(r"\s*[-\d.]+([\t ,;])[-\d.]+\s")


def _detect(source: Source) -> bool:
    # Two columns of numbers could be anything, so here the name has to tell.
    suffix = source.location.suffix.lower() if _TWO_NUMBERS.match(source.head_text) else None
    if suffix == ".nodes":
        raise NoEvidence("is part of a road graph, and is read when its .arcs file is loaded")
    return suffix == ".arcs"


def _nodes(load: Load, source: Source) -> np.ndarray:
    with source.sibling(f"{source.location.stem}.nodes") as nodes:
        if nodes is None:
            raise BadInput("needs its .nodes file beside it")
        load.note(f"Read with {nodes.location.name}, SHA-256 {nodes.sha256}.")
        numbers = b"".join(nodes.utf8_blocks()).replace(b",", b" ").replace(b";", b" ").strip()
    try:
        x, y = np.array([line.split() for line in numbers.splitlines() if line], float).T
    except ValueError as error:
        raise BadInput("every line of its .nodes file must be a longitude and a latitude") from error
    return np.column_stack(Projection(load).to_degrees(x, y))


def _read(load: Load, source: Source) -> None:
    import shapely

    nodes, first_row = _nodes(load, source), _TWO_NUMBERS.match(source.head_text)
    for rows in text_table(load, source, ["from", "to"], first_row[1] if first_row else "\t"):
        ends = np.column_stack([rows.numbers(0), rows.numbers(1)])
        is_listed = ((ends >= 0) & (ends < len(nodes)) & (ends % 1 == 0)).all(axis=1)
        lines = nodes[np.where(is_listed[:, None], ends, 0).astype(int)]
        problems = {
            "a node that is not listed": ~is_listed,
            "coordinates out of range": ~(np.abs(lines) <= (180, 90)).all(axis=(1, 2)),
        }
        is_sound = load.reject_where(rows.record_numbers, problems)
        columns = {
            "record_number": rows.record_numbers[is_sound],
            "road_id": load.new_ids("road_id", int(is_sound.sum())),
            "source_id": rows.record_numbers[is_sound] - 1,
            "oneway": 1,
            "geom": shapely.to_wkb(shapely.linestrings(lines[is_sound])),
        }
        load.write("roads", columns)


FORMATS = [Format("arc_list", _detect, _read)]
