"""The cheapest way through all key points of each track, where leaving the roads and breaking off have prices too."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import Ints
from wayfix_udfs.matching.lattice import Hops
from wayfix_udfs.matching.model import Model
from wayfix_udfs.packed import Floats

NONE = -1


class Decoding(NamedTuple):
    candidate: Ints  # for each key point; NONE when it was skipped or is off the roads
    hop: Ints  # that reached the key point; NONE where a piece begins
    move: Ints
    regret: Floats  # for each candidate, how much dearer the best way through it is than the best of all
    track_cost: Floats


@njit(cache=True)
def decode(
    key_starts: Ints,
    starts: Ints,
    hops: Hops,
    hop_starts: Ints,
    emissions: Floats,
    off_road: Floats,
    costs: NDArray[np.floating],
    model: Model,
) -> tuple[Ints, Ints, Ints, Floats, Floats]:
    """The fields of a Decoding. `hop_starts` groups the hops by their end, and `starts` the candidates by key point."""
    n_keys, n_candidates, half_break = len(starts) - 1, len(emissions), model.break_cost / 2
    chosen, chosen_hop, chosen_move = np.empty(n_keys, np.int64), np.empty(n_keys, np.int64), np.empty(n_keys, np.int64)
    so_far, to_go = np.empty(n_candidates), np.empty(n_candidates)
    by_hop, by_row = np.empty(n_candidates, np.int64), np.empty(n_candidates, np.int64)
    # The candidate on which the best way to be between pieces, just before each key point, left the roads.
    left_from, left_at = np.empty(n_keys + 1, np.int64), np.empty(n_keys + 1, np.int64)
    track_cost = np.zeros(len(key_starts) - 1)
    for track in range(len(key_starts) - 1):
        first_key, end_key = key_starts[track], key_starts[track + 1]
        between, left_from[first_key], left_at[first_key] = 0.0, NONE, NONE
        for key in range(first_key, end_key):
            first, end = starts[key], starts[key + 1]
            chosen[key] = chosen_hop[key] = chosen_move[key] = NONE
            for goal in range(first, end):
                so_far[goal], by_hop[goal] = between + (half_break if key > first_key else 0.0), NONE
                to_go[goal] = np.inf
            for hop in range(hop_starts[key], hop_starts[key + 1]):
                first_origin = starts[hops.start[hop]]
                skipping = model.skip_cost * (key - hops.start[hop] - 1)
                for row in range(starts[hops.start[hop] + 1] - first_origin):
                    before, moves = so_far[first_origin + row] + skipping, hops.move_starts[hop] + row * (end - first)
                    for goal in range(first, end):
                        if before + costs[moves + goal - first] < so_far[goal]:
                            so_far[goal], by_hop[goal], by_row[goal] = before + costs[moves + goal - first], hop, row
            between += off_road[key]
            left_from[key + 1], left_at[key + 1] = left_from[key], left_at[key]
            for goal in range(first, end):
                so_far[goal] += emissions[goal]
                leaving = so_far[goal] + (half_break if key < end_key - 1 else 0.0)
                if leaving < between:
                    between, left_from[key + 1], left_at[key + 1] = leaving, goal, key
        track_cost[track] = between

        candidate, key = left_from[end_key], left_at[end_key]
        while candidate != NONE:
            chosen[key], hop = candidate, by_hop[candidate]
            if hop == NONE:
                candidate, key = left_from[key], left_at[key]
                continue
            row, n_goals = by_row[candidate], starts[key + 1] - starts[key]
            chosen_hop[key], chosen_move[key] = hop, hops.move_starts[hop] + row * n_goals + candidate - starts[key]
            candidate, key = starts[hops.start[hop]] + row, hops.start[hop]

        between = 0.0
        for key in range(end_key - 1, first_key - 1, -1):
            first, end = starts[key], starts[key + 1]
            leaving = between + (half_break if key < end_key - 1 else 0.0)
            between += off_road[key]
            for goal in range(first, end):
                to_go[goal] = min(to_go[goal], leaving)
                so_far[goal] += to_go[goal] - track_cost[track]
                to_go[goal] += emissions[goal]
                between = min(between, to_go[goal] + half_break)
            for hop in range(hop_starts[key], hop_starts[key + 1]):
                first_origin = starts[hops.start[hop]]
                skipping = model.skip_cost * (key - hops.start[hop] - 1)
                for row in range(starts[hops.start[hop] + 1] - first_origin):
                    moves, best = hops.move_starts[hop] + row * (end - first), np.inf
                    for goal in range(first, end):
                        best = min(best, costs[moves + goal - first] + to_go[goal])
                    to_go[first_origin + row] = min(to_go[first_origin + row], best + skipping)
    return chosen, chosen_hop, chosen_move, so_far, track_cost
