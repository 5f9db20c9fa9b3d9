"""How long the fastest route between two vertices takes, and how it turns, for the many pairs that Viterbi weighs.

Most of these pairs are rejected, and pgRouting cannot stop a search at a time limit. So they are measured here, on the
router's own costs, and only the chosen ones go to the router.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints, starts_of
from wayfix_udfs.matching.model import Model
from wayfix_udfs.matching.network import Network
from wayfix_udfs.packed import Floats

_Indexes = NDArray[np.uint32]  # unsigned, which spares a test for negative ones

_REVERSAL_COSINE = -0.9999
# A kernel cannot be cancelled, so it hands back after about this many.
_VERTICES_PER_CALL = 2_000_000


class Pairs(NamedTuple):
    """Pairs of vertices. Those of one source share a search if they stand together."""

    source: Ints
    target: Ints
    limit_s: Floats


class Reaches(NamedTuple):
    """The fastest route of each pair."""

    cost_s: Floats  # as the router counts it; infinite beyond the limit
    time_s: Floats  # without the turns inside junctions
    length_m: Floats
    turn_cost: Floats
    first_link: Ints  # -1 when the route has no length
    last_link: Ints


class _Exits(NamedTuple):
    """The links that leave each vertex."""

    starts: _Indexes
    link: Ints
    head: _Indexes
    cost_s: Floats


def measure_reaches(pairs: Pairs, network: Network, model: Model) -> Reaches:
    link, starts = np.argsort(network.tail), starts_of(np.bincount(network.tail, minlength=len(network.vertex_ids)))
    exits = _Exits(starts.astype(np.uint32), link, network.head[link].astype(np.uint32), network.time_s[link])
    n_pairs, n_done = len(pairs.source), 0
    reaches = Reaches(np.full(n_pairs, np.inf), *np.zeros((3, n_pairs)), *np.full((2, n_pairs), -1))
    while n_done < n_pairs:
        n_done = _search(pairs, n_done, _VERTICES_PER_CALL, exits, network, model, reaches)
    return reaches


@njit(cache=True, inline="always")
def turn_cost(last_heading: Floats, first_heading: Floats, leaving: int, entering: int, model: Model) -> float:
    cosine = (
        last_heading[leaving, 0] * first_heading[entering, 0]
        + last_heading[leaving, 1] * first_heading[entering, 1]
        + last_heading[leaving, 2] * first_heading[entering, 2]
    )
    return model.u_turn_cost if cosine < _REVERSAL_COSINE else model.turn_cost * (1 - cosine)


@njit(cache=True)
def _search(
    pairs: Pairs, pair: int, budget: int, exits: _Exits, network: Network, model: Model, reaches: Reaches
) -> int:
    """Dijkstra's search from each source, carried on only as far as each target needs. Gives the next pair to do."""
    n_vertices, (starts, links, heads, costs_s) = len(network.vertex_ids), exits
    best_s, arrival = np.full(n_vertices, np.inf), np.empty(n_vertices, np.int64)
    touched = np.empty(n_vertices, np.int64)
    queue_s, queued = np.empty(len(links) + 2), np.empty(len(links) + 2, np.uint32)
    last_heading, first_heading = network.last_heading, network.first_heading
    while pair < len(pairs.source) and budget > 0:
        source, n_touched, n_queued = pairs.source[pair], 1, 1
        best_s[source], touched[0], queue_s[1], queued[1] = 0.0, source, 0.0, source
        while pair < len(pairs.source) and pairs.source[pair] == source:
            target, limit_s = pairs.target[pair], pairs.limit_s[pair]
            while n_queued and queue_s[1] < best_s[target] and queue_s[1] <= limit_s:
                so_far_s, vertex = queue_s[1], queued[1]
                _pop(queue_s, queued, n_queued)
                n_queued -= 1
                if so_far_s > best_s[vertex]:
                    continue
                for way in range(starts[vertex], starts[vertex + np.uint32(1)]):
                    head, then_s = heads[way], so_far_s + costs_s[way]
                    if then_s < best_s[head]:
                        if best_s[head] == np.inf:
                            touched[n_touched] = head
                            n_touched += 1
                        best_s[head], arrival[head] = then_s, links[way]
                        n_queued += 1
                        _push(queue_s, queued, n_queued, then_s, head)

            if best_s[target] <= limit_s:
                time_s, length_m, turns, first, last, back = 0.0, 0.0, 0.0, -1, -1, target
                while back != source:
                    link, back, budget = arrival[back], network.tail[arrival[back]], budget - 1
                    if network.length_m[link] == 0:
                        turns += network.time_s[link] * model.turn_cost_per_s
                        continue
                    time_s, length_m = time_s + network.time_s[link], length_m + network.length_m[link]
                    if last < 0:
                        last = link
                    else:
                        turns += turn_cost(last_heading, first_heading, link, first, model)
                    first = link
                reaches.cost_s[pair], reaches.time_s[pair], reaches.length_m[pair] = best_s[target], time_s, length_m
                reaches.turn_cost[pair], reaches.first_link[pair], reaches.last_link[pair] = turns, first, last
            pair += 1
        for index in range(n_touched):
            best_s[touched[index]] = np.inf
        budget -= n_touched
    return pair


# A binary heap from index 1. Both take its size with the entry in it.
@njit(cache=True, inline="always")
def _push(keys: Floats, values: _Indexes, size: int, key: float, value: int) -> None:
    slot, one = np.uint64(size), np.uint64(1)
    while slot > one and keys[slot >> one] > key:
        keys[slot], values[slot] = keys[slot >> one], values[slot >> one]
        slot >>= one
    keys[slot], values[slot] = key, value


@njit(cache=True, inline="always")
def _pop(keys: Floats, values: _Indexes, size: int) -> None:
    key, value, slot, one = keys[size], values[size], np.uint64(1), np.uint64(1)
    while slot << one < np.uint64(size):
        child = slot << one
        child += np.uint64(keys[child + one] < keys[child])
        if keys[child] >= key:
            break
        keys[slot], values[slot], slot = keys[child], values[child], child
    keys[slot], values[slot] = key, value
