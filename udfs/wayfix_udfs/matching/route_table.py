"""The links of the fastest routes between vertices: looked up in what is known, and otherwise asked of the router.

What is known of a source vertex is the part of its tree of fastest routes seen so far, as a list of link ids. That
takes four bytes a vertex and answers for every vertex on the way. Only routes that are the fastest in the whole network
are kept, so a result never depends on what was known before.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints, distinct, starts_of
from wayfix_udfs.matching.network import Network, boxes_around, lon_lat
from wayfix_udfs.packed import Floats

_ENTRY = np.dtype("<i4")
_UNKNOWN = -1
_SOURCES_PER_CALL = 1500
_ROUTES_ACROSS_A_CALL = 4


class Roads(Protocol):
    """One profile's road network. Boxes are rows of west, south, east, north."""

    def links(self, boxes: Floats, limit: int | None) -> tuple[bytes, bytes]:
        """The records and lines of the links in the boxes, up to so many."""

    def routes(self, boxes: Floats, sources: Ints, targets: Ints) -> Ints:
        """The links of the fastest routes over the links in the boxes, each as source << 32 | link id."""

    def recall(self, sources: list[int]) -> dict[int, bytes]:
        """The stored trees of these vertices."""

    def remember(self, trees: dict[int, bytes]) -> None:
        """Store trees in place of the earlier ones."""


class Routes(NamedTuple):
    """For each route, its links from last to first: `links[firsts[i]:][:counts[i]]`."""

    firsts: Ints
    counts: Ints
    links: Ints


def fastest_routes(source: Ints, target: Ints, length_m: Floats, network: Network, roads: Roads) -> Routes:
    """Between vertices whose fastest route is known to exist, and to be of this length."""
    keys, first, pair = np.unique(source << 32 | target, return_index=True, return_inverse=True)
    source, target, length_m = keys >> 32, keys & 0xFFFFFFFF, length_m[first]
    trees = roads.recall(network.vertex_ids[distinct(source[source != target])].tolist())
    owners = np.repeat(np.array(list(trees), np.int64), [len(tree) // _ENTRY.itemsize for tree in trees.values()])
    entries = np.sort(owners << 32 | np.frombuffer(b"".join(trees.values()), _ENTRY))
    routes = _look_up(source, target, entries, network)

    unknown = np.flatnonzero(routes.counts == _UNKNOWN)
    if len(unknown):
        # A route keeps within half its length of the middle between its ends.
        middles = (network.vertex_points[source] + network.vertex_points[target]) / 2
        learnt = [
            roads.routes(
                boxes_around(*lon_lat(middles[group]), length_m[group] / 2 + 1),
                network.vertex_ids[source[group]],
                network.vertex_ids[target[group]],
            )
            for group in _neighbourhoods(source, network.vertex_points[source], length_m, unknown)
        ]
        entries = distinct(np.concatenate([entries, *learnt]))
        routes = _look_up(source, target, entries, network)
        if (routes.counts == _UNKNOWN).any():
            raise RuntimeError("the roads changed while a track was being matched; try again")
        roads.remember(_trees(entries, network.vertex_ids[distinct(source[unknown])]))
    return Routes(routes.firsts[pair], routes.counts[pair], routes.links)


def _neighbourhoods(source: Ints, points: Floats, length_m: Floats, members: Ints) -> Iterator[Ints]:
    """The router clears its whole graph for every source, so many far-flung sources go in several calls."""
    extents_m = np.ptp(points[members], axis=0)
    is_compact = extents_m.max() <= _ROUTES_ACROSS_A_CALL * np.median(length_m[members]) + 1
    if is_compact or np.count_nonzero(np.diff(source[members])) < _SOURCES_PER_CALL:
        yield members
        return
    across = points[members, extents_m.argmax()]
    is_low = across < (across.min() + across.max()) / 2
    yield from _neighbourhoods(source, points, length_m, members[is_low])
    yield from _neighbourhoods(source, points, length_m, members[~is_low])


def _trees(entries: Ints, source_ids: Ints) -> dict[int, bytes]:
    packed = entries.astype(_ENTRY).tobytes()
    cuts = (np.searchsorted(entries >> 32, [source_ids, source_ids + 1]) * _ENTRY.itemsize).tolist()
    return dict(zip(source_ids.tolist(), map(packed.__getitem__, map(slice, *cuts)), strict=True))


def _look_up(source: Ints, target: Ints, entries: Ints, network: Network) -> Routes:
    # Zeros take no memory until they are touched, however large the network.
    link_ids = entries & 0xFFFFFFFF
    link_by_id = np.zeros(max(network.link_ids.max(initial=0), link_ids.max(initial=0)) + 1, np.int64)
    link_by_id[network.link_ids] = np.arange(1, len(network.link_ids) + 1)
    links = link_by_id[link_ids] - 1
    owners = np.searchsorted(network.vertex_ids, entries[links >= 0] >> 32)
    tree_starts = starts_of(np.bincount(owners, minlength=len(network.vertex_ids)))
    return Routes(*_walk(source, target, tree_starts, links[links >= 0], network))


@njit(cache=True)
def _walk(source: Ints, target: Ints, tree_starts: Ints, trees: Ints, network: Network) -> tuple[Ints, Ints, Ints]:
    n_pairs, n_vertices = len(source), len(network.vertex_ids)
    firsts, counts = np.zeros(n_pairs, np.int64), np.full(n_pairs, _UNKNOWN)
    links, n_links = np.empty(16 * n_pairs + 2 * n_vertices, np.int64), 0
    arrival, tree_of = np.empty(n_vertices, np.int64), np.full(n_vertices, -1)
    for pair in range(n_pairs):
        root = source[pair]
        if pair == 0 or root != source[pair - 1]:
            for link in trees[tree_starts[root] : tree_starts[root + 1]]:
                arrival[network.head[link]], tree_of[network.head[link]] = link, root
        if n_links + n_vertices > len(links):
            links = np.concatenate((links, links))
        vertex, count = target[pair], 0
        while vertex != root and tree_of[vertex] == root and count < n_vertices:
            links[n_links + count] = arrival[vertex]
            vertex = network.tail[arrival[vertex]]
            count += 1
        if vertex == root:
            firsts[pair], counts[pair] = n_links, count
            n_links += count
    return firsts, counts, links[:n_links]
