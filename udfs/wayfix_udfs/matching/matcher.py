"""Match a batch of tracks to one profile's roads. A track's result does not depend on the others in the batch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.arrays import Bools, medians, norms, owners_of, ranges, starts_of
from wayfix_udfs.matching.assembly import Chain, Piece, Traced, pieces_of, trace
from wayfix_udfs.matching.candidates import Candidates, RoadIndex
from wayfix_udfs.matching.costs import Expectations, emission_costs, move_costs
from wayfix_udfs.matching.key_points import Fixes, KeyPoints, choose_key_points, join_tracks
from wayfix_udfs.matching.lattice import SAME_LINK, Hops, Moves, hops_between, measure_moves, time_limits_s
from wayfix_udfs.matching.model import MODEL, Model, Profile
from wayfix_udfs.matching.network import LINK_RECORD, Network, boxes_around, lon_lat, unpack_network
from wayfix_udfs.matching.route_table import Roads, Routes, fastest_routes
from wayfix_udfs.matching.viterbi import NONE, Decoding, decode
from wayfix_udfs.packed import Floats

_PRIOR_WEIGHT = 4
_UNSEEN_HALVING_M = 4000.0
_LEAST_REACH_M = 1600.0
_MAX_LINKS = 400_000
_MAX_MOVES = 20_000_000


class Match(NamedTuple):
    pieces: list[Piece]
    cost_per_key_point: float


class _Solution(NamedTuple):
    hops: Hops
    moves: Moves
    costs: NDArray[np.floating]
    departures: NDArray[np.integer]
    decoding: Decoding


class _Round(NamedTuple):
    """One try at some tracks, and the chain of those that it settled."""

    keys: KeyPoints
    candidates: Candidates
    decoding: Decoding
    chain: Chain
    between_m: Floats  # the length from vertex to vertex, for each routed step of the chain


def match_tracks(tracks: Sequence[Floats], roads: Roads, profile: Profile, model: Model = MODEL) -> list[Match]:
    """In halves, if the roads around the tracks or their moves would take too much memory at once."""
    matches, half = _match_together(tracks, roads, profile, model), len(tracks) // 2
    if matches is None:
        return match_tracks(tracks[:half], roads, profile, model) + match_tracks(tracks[half:], roads, profile, model)
    return matches


def _match_together(tracks: Sequence[Floats], roads: Roads, profile: Profile, model: Model) -> list[Match] | None:
    is_divisible = len(tracks) > 1
    fixes = join_tracks(tracks)
    top_limits_s, boxes = _surroundings(fixes, profile, model)
    records, lines = roads.links(boxes, _MAX_LINKS if is_divisible else None)
    if is_divisible and len(records) == _MAX_LINKS * LINK_RECORD.itemsize:
        return None
    network = unpack_network(records, lines)
    index = RoadIndex(network)
    keys = choose_key_points(fixes, index, model)

    costs, rounds = np.full(len(tracks), model.max_off_road_cost), []
    is_doubtful = np.zeros(len(keys.track), bool)
    for is_last_round in (False, True):
        candidates = _candidates(keys, is_doubtful, index, network, model)
        hops = hops_between(keys, candidates, is_doubtful, top_limits_s, profile, model)
        if is_divisible and hops.move_starts[-1] > _MAX_MOVES:
            return None
        solution = _solve(hops, keys, candidates, len(tracks), network, profile, model)
        counts = np.bincount(keys.track, minlength=len(tracks))
        # The Gaussian's own scale counts too, or the wrong roads would fit well by making the track seem noisy.
        scales = np.log(keys.sigma_m / np.maximum(fixes.claimed_sigma_m[keys.fix], model.prior_sigma_m))
        totals = solution.decoding.track_cost + np.bincount(keys.track, scales, len(tracks))
        np.divide(totals, counts, out=costs, where=counts > 0)

        is_doubtful = _doubtful(solution, keys, candidates, model) & (not is_last_round)
        is_retried = np.isin(keys.track, keys.track[is_doubtful])
        chain = _chain(solution, candidates, ~is_retried)
        if len(chain.key):
            between_m = solution.moves.reaches.length_m[chain.pair[chain.pair != SAME_LINK]]
            rounds.append(_Round(keys, candidates, solution.decoding, chain, between_m))
        del solution
        if not is_retried.any():
            break
        keys, is_doubtful = KeyPoints._make(column[is_retried] for column in keys), is_doubtful[is_retried]

    matches = [Match([], cost) for cost in costs.tolist()]
    for track, piece in _assemble(rounds, fixes, network, roads):
        matches[track].pieces.append(piece)
    return matches


def _is_sparse(keys: KeyPoints, model: Model) -> Bools:
    """Whether each key point is of a track whose hops are mostly long."""
    is_hop = np.diff(keys.track) == 0
    steps_m, track = norms(np.diff(keys.points, axis=0))[is_hop], keys.track[1:][is_hop]
    return medians(steps_m, track, keys.track.max(initial=0) + 1)[keys.track] > model.long_hop_m


def _candidates(keys: KeyPoints, is_doubtful: Bools, index: RoadIndex, network: Network, model: Model) -> Candidates:
    """Long hops are dear to route, so a sparse track gets only the likeliest roads until those prove doubtful."""
    is_first = np.diff(keys.track, prepend=-1) != 0
    is_narrow = _is_sparse(keys, model) & ~is_doubtful
    wide_m = np.maximum(model.min_shortlist_m, model.shortlist_sigmas * keys.sigma_m)
    shortlist_m = np.where(is_narrow, np.maximum(model.min_narrow_m, model.narrow_sigmas * keys.sigma_m), wide_m)
    radius_m = np.maximum(model.min_radius_m, (model.radius_sigmas + 1) * keys.sigma_m)
    found = index.near(keys.points, radius_m, shortlist_m, is_first | is_doubtful, model.max_candidates)

    # Nor do they get links that head against both the hop before and the hop after, unless there are no others.
    hops = np.diff(keys.points, axis=0, prepend=keys.points[:1])
    hops *= (~is_first / (norms(hops) + 1e-9))[:, None]
    key = owners_of(found.starts)
    asked = np.flatnonzero(is_narrow[key])
    link = found.link[asked]
    cosines = [
        np.einsum("ij,ij->i", headings[link], each[key[asked]])
        for headings in (network.first_heading, network.last_heading)
        for each in (hops, np.roll(hops, -1, axis=0))
    ]
    is_kept = np.ones(len(key), bool)
    is_kept[asked] = np.max(cosines, axis=0) > model.contrary_cosine
    is_kept |= np.bincount(key, is_kept, len(is_first))[key] == 0
    counts = np.bincount(key[is_kept], minlength=len(is_first))
    return Candidates(starts_of(counts), found.link[is_kept], found.offset_m[is_kept], found.distance_m[is_kept])


def _surroundings(fixes: Fixes, profile: Profile, model: Model) -> tuple[Floats, Floats]:
    """Each track's highest time limit, and boxes that hold every route within it."""
    usable = np.flatnonzero(fixes.claimed_sigma_m <= model.max_sigma_m)
    track, steps_m = fixes.track[usable], norms(np.diff(fixes.points[usable], axis=0))
    limits_s = np.where(np.diff(track), 0, time_limits_s(steps_m, np.diff(fixes.time_s[usable]), profile, model))
    # Hops between key points can be longer than steps between fixes.
    top_limits_s = np.full(len(fixes.starts) - 1, _LEAST_REACH_M / profile.top_mps)
    np.maximum.at(top_limits_s, track[1:], limits_s)
    # A route lies within half its reach of one end, and an end within a search radius of its fix.
    radius_m = top_limits_s[track] * profile.top_mps / 2 + (model.radius_sigmas + 1) * model.max_sigma_m
    is_sampled = np.diff(np.cumsum(np.append(0, steps_m)) // 100, prepend=-1).astype(bool)[: len(track)]
    is_sampled |= np.diff(track, prepend=-1).astype(bool)
    return top_limits_s, boxes_around(*lon_lat(fixes.points[usable[is_sampled]]), radius_m[is_sampled] + 100)


def _solve(
    hops: Hops,
    keys: KeyPoints,
    candidates: Candidates,
    n_tracks: int,
    network: Network,
    profile: Profile,
    model: Model,
) -> _Solution:
    """Decode once with no regard for time, learn each track's pace and scales from that, and decode again."""
    moves = measure_moves(hops, keys, candidates, network, model)
    key_starts = starts_of(np.bincount(keys.track, minlength=n_tracks))
    hop_starts = starts_of(np.bincount(hops.end, minlength=len(keys.track)))
    emissions = emission_costs(candidates, keys, model)

    def solve(expected: Expectations) -> _Solution:
        costs, departures = move_costs(hops, moves, candidates, network, expected, model)
        decoding = Decoding(*decode(key_starts, candidates.starts, hops, hop_starts, *emissions, costs, model))
        return _Solution(hops, moves, costs, departures, decoding)

    moving_s = np.minimum(hops.elapsed_s, hops.straight_m / (profile.slow_mps / 4))
    beta_m = model.beta_sigmas * keys.sigma_m[hops.end]
    beta_m += model.beta_per_m * hops.straight_m + model.beta_per_s * moving_s
    time_sigma_s = model.time_sigma_s + model.time_sigma_per_s * hops.elapsed_s
    nearest_link = candidates.link[candidates.starts[hops.end]]
    track = keys.track[hops.end]
    usual_speed_mps = medians(network.length_m[nearest_link] / network.time_s[nearest_link], track, n_tracks)[track]
    first = solve(Expectations(beta_m, hops.elapsed_s, time_sigma_s, np.zeros(len(track)), usual_speed_mps))

    chain = _chain(first, candidates)
    is_reached = chain.opens_piece == 0
    taken = first.decoding.hop[chain.key[is_reached]]
    length_m, time_s = (column[is_reached] for column in _steps(chain, moves, network))
    pace = medians(time_s / np.maximum(hops.elapsed_s[taken], 0.1), track[taken], n_tracks, 1.0, _PRIOR_WEIGHT)
    spread = np.abs(length_m - hops.straight_m[taken]) / beta_m[taken] / np.log(2)
    beta_scale = np.clip(medians(spread, track[taken], n_tracks, 1.0, _PRIOR_WEIGHT), 1, 1.5)
    is_assumed = (
        network.is_speed_assumed[nearest_link]
        | network.is_speed_assumed[candidates.link[candidates.starts[hops.start]]]
    )
    time_weight = np.where(is_assumed, model.assumed_speed_weight, 1.0)
    pace = pace[track]
    return solve(
        Expectations(
            beta_m * beta_scale[track],
            hops.elapsed_s * pace,
            time_sigma_s * np.maximum(pace, 1),
            time_weight,
            usual_speed_mps,
        )
    )


def _chain(solution: _Solution, candidates: Candidates, is_wanted: Bools | bool = True) -> Chain:
    hops, decoding = solution.hops, solution.decoding
    key = np.flatnonzero((decoding.candidate != NONE) & is_wanted)
    chosen, is_reached = decoding.candidate[key], decoding.hop[key] != NONE
    reached, hop = key[is_reached], decoding.hop[key[is_reached]]
    row = solution.departures[decoding.move[reached]]
    column = decoding.candidate[reached] - candidates.starts[reached]
    departure_link, pair = np.full(len(key), NONE), np.full(len(key), SAME_LINK)
    departure_link[is_reached] = candidates.link[candidates.starts[hops.start[hop]] + row]
    pair[is_reached] = solution.moves.pair[hops.move_starts[hop] + row * np.diff(candidates.starts)[reached] + column]
    opens_piece = (~is_reached).astype(np.int64)
    return Chain(key, opens_piece, candidates.link[chosen], candidates.offset_m[chosen], departure_link, pair)


def _steps(chain: Chain, moves: Moves, network: Network) -> tuple[Floats, Floats]:
    """The length and routed time of the way to each key point of the chain; meaningless where a piece opens."""
    link, link_m = chain.departure_link, network.length_m[chain.departure_link]
    from_m = np.roll(chain.offset_m, 1)
    from_m = np.where(link == np.roll(chain.link, 1), from_m, link_m - from_m)
    is_routed = chain.pair != SAME_LINK
    out_m, in_m = np.where(is_routed, link_m, chain.offset_m) - from_m, chain.offset_m * is_routed
    paces = network.time_s / np.maximum(network.length_m, 1e-9)
    between_m, between_s = (np.append(each, 0)[chain.pair] for each in (moves.reaches.length_m, moves.reaches.time_s))
    return out_m + between_m + in_m, np.maximum(out_m, 0) * paces[link] + between_s + in_m * paces[chain.link]


def _doubtful(solution: _Solution, keys: KeyPoints, candidates: Candidates, model: Model) -> Bools:
    """Key points at or next to a break or a dear move: leaving some of them out may mend it."""
    decoding, n_keys = solution.decoding, len(keys.track)
    costs = np.full(n_keys, np.inf)
    is_reached = decoding.move != NONE
    costs[is_reached] = solution.costs[decoding.move[is_reached]]
    follows = np.diff(keys.track, prepend=-1) == 0
    is_matched = decoding.candidate != NONE
    has_roads = np.diff(candidates.starts) > 0
    is_dear = follows & (costs > model.doubtful_cost) & (is_matched | np.roll(is_matched, 1) | has_roads)
    is_doubtful = is_dear | np.roll(is_dear, -1)
    is_beside = (np.roll(is_doubtful, 1) & follows) | np.roll(is_doubtful & follows, -1)
    return is_doubtful | (is_beside & ~_is_sparse(keys, model))


def _assemble(rounds: list[_Round], fixes: Fixes, network: Network, roads: Roads) -> Iterator[tuple[int, Piece]]:
    """The router is asked once, for the steps chosen in all rounds."""
    if not rounds:
        return
    steps = Chain._make(map(np.concatenate, zip(*(each.chain for each in rounds), strict=True)))
    is_routed = steps.pair != SAME_LINK
    source, target = network.head[steps.departure_link[is_routed]], network.tail[steps.link[is_routed]]
    routes = fastest_routes(source, target, np.concatenate([each.between_m for each in rounds]), network, roads)
    first = 0
    for keys, candidates, decoding, chain, between_m in rounds:
        own = slice(first, first := first + len(between_m))
        traced = trace(chain, Routes(routes.firsts[own], routes.counts[own], routes.links), network)
        confidence = _confidence(decoding, chain, traced, keys, candidates, network)
        yield from pieces_of(traced, chain, confidence, keys, fixes, network)


def _confidence(
    decoding: Decoding, chain: Chain, traced: Traced, keys: KeyPoints, candidates: Candidates, network: Network
) -> Floats:
    """For each piece, the mean by length of how clearly its key points belong on it, less for long unseen stretches."""
    piece = np.cumsum(chain.opens_piece) - 1
    counts = np.diff(candidates.starts)[chain.key]
    rival, owner = ranges(candidates.starts[chain.key], counts), np.repeat(np.arange(len(counts)), counts)
    is_close = decoding.regret[rival] < 8
    rival, owner = rival[is_close], owner[is_close]
    on_route = np.sort(
        owners_of(traced.passage_starts) << 32 | network.directed_edge_ids[traced.passages[:, 0].astype(np.int64)]
    )
    asked = piece[owner] << 32 | network.directed_edge_ids[candidates.link[rival]]
    is_elsewhere = np.append(on_route, -1)[np.searchsorted(on_route, asked)] != asked
    # The tip of a side road is the junction itself, and no rival.
    chosen = decoding.candidate[chain.key]
    is_elsewhere &= candidates.distance_m[rival] != candidates.distance_m[chosen][owner]
    odds = np.bincount(owner, np.exp(-decoding.regret[rival]) * is_elsewhere, len(counts))
    misfit = np.maximum(candidates.distance_m[chosen] / keys.sigma_m[chain.key] - 2, 0)
    steps_m = np.where(chain.opens_piece, 0, np.diff(traced.key_along_m, prepend=0))
    clarity = np.exp(-(misfit**2) / 2) / (1 + odds)
    sure = (clarity + np.roll(clarity, 1)) / 2 * 0.5 ** (steps_m / _UNSEEN_HALVING_M)
    return np.bincount(piece, sure * steps_m) / np.maximum(np.bincount(piece, steps_m), 1e-9)
