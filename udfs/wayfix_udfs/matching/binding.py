"""The matcher as SQL sees it: packed tracks in, a row per piece out, and roads through four SQL functions."""

import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from wayfix_udfs.arrays import Ints
from wayfix_udfs.matching.assembly import Piece
from wayfix_udfs.matching.profiles import match_best
from wayfix_udfs.packed import Floats, pack_track, unpack_track

# Runs a query with parameters of the named types, and gives its rows.
Ask = Callable[[str, list[str], list[Any]], Sequence[dict[str, Any]]]


class DatabaseRoads:
    def __init__(self, ask: Ask, profile: str, is_remembered: bool) -> None:
        self._ask, self._profile, self._is_remembered = ask, profile, is_remembered

    def _call(self, function: str, *arguments: tuple[str, Any]) -> Sequence[dict[str, Any]]:
        types, values = zip(("text", self._profile), *arguments, strict=True)
        places = ", ".join(f"${number + 1}" for number in range(len(types)))
        return self._ask(f"select * from wayfix.{function}({places})", list(types), list(values))

    def links(self, boxes: Floats, limit: int | None) -> tuple[bytes, bytes]:
        (row,) = self._call("_packed_links", ("float8[]", boxes.ravel().tolist()), ("integer", limit))
        return row["records"] or b"", row["lines"] or b""

    def routes(self, boxes: Floats, sources: Ints, targets: Ints) -> Ints:
        ends = [("text", _array_literal(vertices)) for vertices in (sources, targets)]
        (row,) = self._call("_routed_links", ("float8[]", boxes.ravel().tolist()), *ends)
        return np.frombuffer(row["_routed_links"] or b"", ">i8").astype(np.int64)

    def recall(self, sources: list[int]) -> dict[int, bytes]:
        (row,) = self._call("_recall_routes", ("integer[]", sources))
        return dict(zip(row["sources"] or [], row["trees"] or [], strict=True))

    def remember(self, trees: dict[int, bytes]) -> None:
        if self._is_remembered:
            self._call("_remember_routes", ("integer[]", list(trees)), ("bytea[]", list(trees.values())))


def matched_pieces(ask: Ask, tracks: list[bytes], profile: str, is_remembered: bool) -> list[tuple[Any, ...]]:
    """The rows of wayfix._matched_pieces."""
    unpacked = {number: track for number, wkb in enumerate(tracks, 1) if len(track := unpack_track(wkb)) > 1}
    matches = match_best(list(unpacked.values()), lambda name: DatabaseRoads(ask, name, is_remembered), profile)
    return [
        (track, number, name, *_columns(piece, unpacked[track]))
        for track, (name, match) in zip(unpacked, matches, strict=True)
        for number, piece in enumerate(match.pieces, 1)
    ]


def _columns(piece: Piece, track: Floats) -> tuple[Any, ...]:
    logged = track[piece.snapped[:, 3].astype(np.int64) - 1]
    way = _pack_line(piece.line), _pack_rows(piece.passages), _array_literal(piece.road_ids)
    return *piece[:5], *way, pack_track(piece.snapped), pack_track(logged)


def _array_literal(numbers: Ints) -> str:
    """PL/Python converts a list many times more slowly."""
    return "{" + str(numbers.tolist())[1:-1] + "}"


def _pack_rows(rows: Floats) -> bytes:
    """PostGIS takes no line of one point, so a lone row goes as a Point ZM."""
    return pack_track(rows) if len(rows) > 1 else struct.pack("<BI4d", 1, 3001, *rows[0])


def _pack_line(line: Floats) -> bytes:
    return struct.pack("<BII", 1, 2, len(line)) + np.ascontiguousarray(line, "<f8").tobytes()
