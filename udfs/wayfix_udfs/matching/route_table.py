"""Fastest routes between vertices: looked up in what is known, and otherwise asked of the router.

What is known of a source vertex is the part of its tree of fastest routes seen so far, as a list of link ids. That
takes four bytes a vertex and answers for every vertex on the way. A negative entry says that a target cannot be
reached within a time limit. Only routes proved fastest in the whole network are kept, so a result never depends on
what was known before.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import Bools, Ints, distinct, owners_of, starts_of
from wayfix_udfs.matching.model import Profile
from wayfix_udfs.matching.network import Network, boxes_around, lon_lat
from wayfix_udfs.packed import Floats

# Time limits come in steps, so that a failure under one limit answers for later questions too.
N_LEVELS = 16
LIMITS_S = 22 * np.sqrt(2) ** np.arange(N_LEVELS)

# As wayfix._packed_routes writes them, one for each route found.
ROUTE_RECORD = np.dtype([("source", ">i4"), ("target", ">i4"), ("n_links", ">i4"), ("time_s", ">f4")])
_ENTRY = np.dtype("<i4")
_SOURCES_PER_CALL = 2500


class Roads(Protocol):
    """One profile's road network. Boxes are rows of west, south, east, north."""

    def links(self, boxes: Floats) -> tuple[bytes, bytes]:
        """The records and lines of the links in the boxes."""

    def routes(self, boxes: Floats, sources: Ints, targets: Ints) -> tuple[bytes, bytes]:
        """The records and big-endian link ids of the fastest routes over the links in the boxes."""

    def recall(self, sources: list[int]) -> dict[int, bytes]:
        """The stored trees of these vertices."""

    def remember(self, trees: dict[int, bytes]) -> None:
        """Store trees in place of the earlier ones."""


class Pairs(NamedTuple):
    """Pairs of vertices, grouped by source, each with the level of its time limit."""

    source: Ints
    target: Ints
    level: Ints


class Routes(NamedTuple):
    """For each pair, its links from last to first: `links[firsts[i]:][:counts[i]]`."""

    is_found: Bools
    firsts: Ints
    counts: Ints
    links: Ints


class RouteTable:
    def __init__(self, network: Network, roads: Roads, profile: Profile) -> None:
        self._network, self._roads, self._profile = network, roads, profile
        self._trees: dict[int, bytes] = {}
        self._learnt: set[int] = set()
        # Zeros take no memory until they are touched, however large the network.
        self._link_by_id = np.zeros(network.link_ids.max(initial=0) + 1, np.int64)
        self._link_by_id[network.link_ids] = np.arange(1, len(network.link_ids) + 1)

    def routes(self, pairs: Pairs) -> Routes:
        unseen = [id_ for id_ in self._network.vertex_ids[distinct(pairs.source)].tolist() if id_ not in self._trees]
        self._trees |= dict.fromkeys(unseen, b"") | self._roads.recall(unseen)
        is_answered, known = self._look_up(pairs)
        unknown = np.flatnonzero(~is_answered)
        if not len(unknown):
            return known
        asked = Pairs(*(column[unknown] for column in pairs))
        for group in self._neighbourhoods(asked, np.arange(len(unknown))):
            self._learn(Pairs(*(column[group] for column in asked)))
        _, learnt = self._look_up(asked)
        known.is_found[unknown], known.counts[unknown] = learnt.is_found, learnt.counts
        known.firsts[unknown] = learnt.firsts + len(known.links)
        return known._replace(links=np.append(known.links, learnt.links))

    def save(self) -> None:
        if self._learnt:
            self._roads.remember({source: self._trees[source] for source in sorted(self._learnt)})

    def _look_up(self, pairs: Pairs) -> tuple[Bools, Routes]:
        group_starts = np.flatnonzero(np.diff(pairs.source, prepend=-1, append=-2))
        trees = [self._trees[id_] for id_ in self._network.vertex_ids[pairs.source[group_starts[:-1]]].tolist()]
        tree_starts = starts_of(np.array([len(tree) // _ENTRY.itemsize for tree in trees], np.int64))
        entries = np.frombuffer(b"".join(trees), _ENTRY)
        walked = _walk(pairs, group_starts, tree_starts, entries, self._link_by_id, self._network)
        return walked[0], Routes(*walked[1:])

    def _neighbourhoods(self, pairs: Pairs, members: Ints) -> Iterator[Ints]:
        """The router clears its whole graph for every source, so far-flung or many sources go in several calls."""
        points = self._network.vertex_points[pairs.source[members]]
        extents_m = np.ptp(points, axis=0)
        reaches = extents_m.max() / (np.median(LIMITS_S[pairs.level[members]]) * self._profile.top_mps)
        n_sources = np.count_nonzero(np.diff(pairs.source[members])) + 1
        if reaches < 1 or n_sources * max(1, reaches / 10) <= _SOURCES_PER_CALL or n_sources < 50:
            yield members
            return
        across = points[:, extents_m.argmax()]
        is_low = across < (across.min() + across.max()) / 2
        yield from self._neighbourhoods(pairs, members[is_low])
        yield from self._neighbourhoods(pairs, members[~is_low])

    def _learn(self, pairs: Pairs) -> None:
        network, limits_s = self._network, LIMITS_S[pairs.level]
        sources, targets = network.vertex_ids[pairs.source], network.vertex_ids[pairs.target]
        # Any route within its limit keeps inside this circle, so the fastest there is the fastest anywhere.
        middles = (network.vertex_points[pairs.source] + network.vertex_points[pairs.target]) / 2
        boxes = boxes_around(*lon_lat(middles), limits_s * self._profile.top_mps / 2)
        packed_records, packed_links = self._roads.routes(boxes, sources, targets)
        records = np.frombuffer(packed_records, ROUTE_RECORD)
        keys = sources << 32 | targets
        order = np.argsort(keys)
        pair = order[np.searchsorted(keys[order], records["source"].astype(np.int64) << 32 | records["target"])]
        is_in_time = records["time_s"] <= limits_s[pair]
        has_failed = np.ones(len(keys), bool)
        has_failed[pair[is_in_time]] = False

        route = owners_of(starts_of(records["n_links"]))
        link_entries = (sources[pair][route] << 32 | np.frombuffer(packed_links, ">i4"))[is_in_time[route]]
        failures = (sources << 32 | ~(targets * N_LEVELS + pairs.level) & 0xFFFFFFFF)[has_failed]
        changed = distinct(sources)
        trees = [self._trees[source] for source in changed.tolist()]
        owners = np.repeat(changed, [len(tree) // _ENTRY.itemsize for tree in trees])
        entries = distinct(
            np.concatenate([owners << 32 | np.frombuffer(b"".join(trees), "<u4"), link_entries, failures])
        )
        packed = entries.astype(_ENTRY).tobytes()
        cuts = (np.append(np.searchsorted(entries, changed << 32), len(entries)) * _ENTRY.itemsize).tolist()
        self._trees.update(zip(changed.tolist(), map(packed.__getitem__, map(slice, cuts, cuts[1:])), strict=True))
        self._learnt.update(changed.tolist())


@njit(cache=True)
def _walk(
    pairs: Pairs, group_starts: Ints, tree_starts: Ints, entries: NDArray[np.int32], link_by_id: Ints, network: Network
) -> tuple[Bools, Bools, Ints, Ints, Ints]:
    n_pairs, n_vertices = len(pairs.source), len(network.vertex_ids)
    is_answered, is_found = np.zeros(n_pairs, np.bool_), np.zeros(n_pairs, np.bool_)
    firsts, counts = np.zeros(n_pairs, np.int64), np.zeros(n_pairs, np.int64)
    links, n_links = np.empty(16 * n_pairs + 2 * n_vertices, np.int64), 0
    arrival, tree_of = np.empty(n_vertices, np.int64), np.zeros(n_vertices, np.int64)
    tail, head = network.tail, network.head
    for tree in range(len(tree_starts) - 1):
        # Entries are sorted as unsigned numbers, which puts the failures last.
        first_failure = tree_starts[tree]
        while first_failure < tree_starts[tree + 1] and entries[first_failure] >= 0:
            link = link_by_id[entries[first_failure]] - 1 if entries[first_failure] < len(link_by_id) else -1
            if link >= 0:
                arrival[head[link]], tree_of[head[link]] = link, tree + 1
            first_failure += 1
        for pair in range(group_starts[tree], group_starts[tree + 1]):
            if n_links + n_vertices > len(links):
                links = np.concatenate((links, links))
            vertex, count = pairs.target[pair], 0
            while vertex != pairs.source[pair] and tree_of[vertex] == tree + 1 and count < n_vertices:
                links[n_links + count] = arrival[vertex]
                vertex = tail[arrival[vertex]]
                count += 1
            if vertex == pairs.source[pair]:
                is_answered[pair] = is_found[pair] = True
                firsts[pair], counts[pair] = n_links, count
                n_links += count
                continue
            lowest = network.vertex_ids[pairs.target[pair]] * N_LEVELS
            for entry in range(first_failure, tree_starts[tree + 1]):
                if lowest + pairs.level[pair] <= ~entries[entry] < lowest + N_LEVELS:
                    is_answered[pair] = True
    return is_answered, is_found, firsts, counts, links[:n_links]
