"""The hops between key points, and the pair of vertices of every move from a candidate to a later one."""

from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Bools, Ints, norms, ranges, starts_of
from wayfix_udfs.matching.candidates import Candidates
from wayfix_udfs.matching.key_points import KeyPoints
from wayfix_udfs.matching.model import Model, Profile
from wayfix_udfs.matching.network import Network
from wayfix_udfs.matching.reach import Pairs, Reaches, measure_reaches
from wayfix_udfs.packed import Floats

# What a move holds in place of a pair of vertices.
SAME_LINK = -1


class Hops(NamedTuple):
    """Steps from one key point to a later one, in the order of the later. Most go to the very next."""

    start: Ints
    end: Ints
    straight_m: Floats
    elapsed_s: Floats
    limit_s: Floats
    move_starts: Ints  # a hop's moves are a matrix: a row for each candidate of its start


class Moves(NamedTuple):
    """Each move's pair of vertices, and how each pair is reached."""

    pair: Ints
    reaches: Reaches


def time_limits_s(straight_m: Floats, elapsed_s: Floats, profile: Profile, model: Model) -> Floats:
    """The longest routed time worth considering; 0 where no route is to be drawn."""
    winding_s = np.minimum(1.5 * elapsed_s, (2 * straight_m + 1000) / profile.slow_mps)
    limit_s = np.maximum(winding_s, straight_m / profile.slow_mps) + 20
    is_jump = straight_m > np.minimum(model.max_speed_mps * (elapsed_s + 3), model.max_step_m)
    is_gap = (elapsed_s > model.max_gap_s) & (straight_m > 4 * model.min_radius_m)
    return np.where(is_jump | is_gap, 0, np.minimum(model.limit_slack * limit_s, model.max_limit_s))


def hops_between(
    keys: KeyPoints, candidates: Candidates, is_doubtful: Bools, top_limits_s: Floats, profile: Profile, model: Model
) -> Hops:
    """Hops that pass over nothing but doubtful key points and those with no road near."""
    counts = np.diff(candidates.starts)
    n_needed = np.cumsum((counts > 0) & ~is_doubtful)
    end = np.repeat(np.flatnonzero(counts), model.max_skipped + 1)
    start = end - 1 - np.arange(len(end)) % (model.max_skipped + 1)
    start, end = start[start >= 0], end[start >= 0]
    is_hop = (keys.track[start] == keys.track[end]) & (counts[start] > 0) & (n_needed[end - 1] == n_needed[start])
    start, end = start[is_hop], end[is_hop]
    straight_m, elapsed_s = norms(keys.points[end] - keys.points[start]), keys.time_s[end] - keys.time_s[start]
    limit_s = np.minimum(time_limits_s(straight_m, elapsed_s, profile, model), top_limits_s[keys.track[end]])
    start, end, straight_m, elapsed_s, limit_s = (
        column[limit_s > 0] for column in (start, end, straight_m, elapsed_s, limit_s)
    )
    return Hops(start, end, straight_m, elapsed_s, limit_s, starts_of(counts[start] * counts[end]))


def measure_moves(hops: Hops, keys: KeyPoints, candidates: Candidates, network: Network, model: Model) -> Moves:
    counts = np.diff(candidates.starts)[hops.start]
    row_hop, row_candidate = np.repeat(np.arange(len(counts)), counts), ranges(candidates.starts[hops.start], counts)
    by_source = np.sort(network.head[candidates.link[row_candidate]] << 32 | np.arange(len(row_hop))) & 0xFFFFFFFF
    jitter_m = model.spacing_sigmas * (keys.sigma_m[hops.start] + keys.sigma_m[hops.end])
    pair, source, target, limit_s = _collect_pairs(
        row_hop[by_source], row_candidate[by_source], hops, jitter_m, candidates, network
    )
    return Moves(pair, measure_reaches(Pairs(source, target, limit_s), network, model))


@njit(cache=True)
def _collect_pairs(
    row_hop: Ints, row_candidate: Ints, hops: Hops, jitter_m: Floats, candidates: Candidates, network: Network
) -> tuple[Ints, Ints, Ints, Floats]:
    n_moves, n_pairs = hops.move_starts[-1], 0
    pair_of_move = np.empty(n_moves, np.int32)
    sources, targets, limits_s = np.empty(n_moves, np.int64), np.empty(n_moves, np.int64), np.empty(n_moves)
    latest_pair = np.zeros(len(network.vertex_ids), np.int64)
    links, offsets_m, starts = candidates.link, candidates.offset_m, candidates.starts
    for row in range(len(row_hop)):
        hop, origin = row_hop[row], row_candidate[row]
        first, end = starts[hops.end[hop]], starts[hops.end[hop] + 1]
        move = hops.move_starts[hop] + (origin - starts[hops.start[hop]]) * (end - first)
        source = network.head[links[origin]]
        for goal in range(first, end):
            if links[goal] == links[origin] and offsets_m[goal] >= offsets_m[origin] - jitter_m[hop]:
                pair = SAME_LINK
            else:
                target = network.tail[links[goal]]
                pair = latest_pair[target] - 1
                if pair < 0 or sources[pair] != source:
                    pair, latest_pair[target] = n_pairs, n_pairs + 1
                    sources[pair], targets[pair], limits_s[pair] = source, target, 0
                    n_pairs += 1
                limits_s[pair] = max(limits_s[pair], hops.limit_s[hop])
            pair_of_move[move + goal - first] = pair
    return pair_of_move, sources[:n_pairs], targets[:n_pairs], limits_s[:n_pairs]
