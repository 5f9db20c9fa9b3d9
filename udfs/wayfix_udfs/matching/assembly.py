"""From chosen candidates to pieces of route: their line, their passages over links and their snapped fixes."""

from typing import NamedTuple

import numpy as np
from numba import njit

from wayfix_udfs.arrays import Ints, owners_of, ranges, starts_of
from wayfix_udfs.matching.candidates import project
from wayfix_udfs.matching.key_points import Fixes, KeyPoints
from wayfix_udfs.matching.lattice import SAME_LINK
from wayfix_udfs.matching.network import Network, lon_lat
from wayfix_udfs.matching.route_table import Routes
from wayfix_udfs.packed import Floats

_DECIMALS = 9
_SNAP_SIGMAS = 5.0
_SHORTEST_PASSAGE_M = 0.01


class Chain(NamedTuple):
    """The matched key points, in order, and how each was reached from the one before."""

    key: Ints
    opens_piece: Ints
    link: Ints
    offset_m: Floats
    departure_link: Ints
    pair: Ints


class Piece(NamedTuple):
    """An unbroken stretch of route."""

    started_s: float
    ended_s: float
    length_m: float
    confidence: float
    sigma_m: float
    line: Floats  # longitude, latitude
    passages: Floats  # directed edge id, metres travelled on it, Unix seconds of entry and of exit
    road_ids: Ints  # of the passages
    snapped: Floats  # longitude, latitude, number of the passage and number of the fix in its track, both from 1


class Traced(NamedTuple):
    """Passages over links, and the line through them. Distances and free-flow times restart with each piece."""

    passage_starts: Ints
    passages: Floats  # link, metres at entry, metres at exit, free-flow seconds at entry and at exit
    line_starts: Ints
    line: Floats  # earth-centred point, metres along
    line_passage: Ints  # of the segment that ends at this point
    key_along_m: Floats


def trace(chain: Chain, routes: Routes, network: Network) -> Traced:
    """`routes` has one for each key point of the chain that was reached by a pair of vertices."""
    n_passages = 2 * len(chain.key) + routes.counts.sum()
    piece, links, spans_m, key_along_m = _passages(chain, routes, network, n_passages)
    is_travelled = spans_m[:, 1] - spans_m[:, 0] >= _SHORTEST_PASSAGE_M
    piece, links, spans_m = piece[is_travelled], links[is_travelled], spans_m[is_travelled]
    passage_starts = starts_of(np.bincount(piece, minlength=chain.opens_piece.sum()))
    n_points = np.diff(network.point_starts)[links].sum()
    return Traced(passage_starts, *_draw(passage_starts, links, spans_m, network, n_points), key_along_m)


def pieces_of(
    traced: Traced, chain: Chain, confidence: Floats, keys: KeyPoints, fixes: Fixes, network: Network
) -> list[tuple[int, Piece]]:
    """Each piece that has any length, with the number of its track."""
    chain_starts = np.append(np.flatnonzero(chain.opens_piece), len(chain.key))
    first_key, last_key = chain.key[chain_starts[:-1]], chain.key[chain_starts[1:] - 1]
    is_drawn = np.diff(traced.passage_starts) > 0
    counts = np.where(is_drawn, keys.fix[last_key] - keys.fix[first_key] + 1, 0)
    fix_starts, fix = starts_of(counts), ranges(keys.fix[first_key], counts)
    margins_m = _SNAP_SIGMAS * keys.sigma_m[chain.key]
    points, passage, is_near, times_s = _snap(traced, chain_starts, keys.fix[chain.key], margins_m, fix_starts, fixes)

    piece = owners_of(fix_starts)
    numbers = [passage - traced.passage_starts[piece] + 1, fix - fixes.starts[fixes.track[fix]] + 1]
    snapped = np.column_stack([*np.round(lon_lat(points), _DECIMALS), *numbers])[is_near]
    snapped_starts = starts_of(np.bincount(piece[is_near], minlength=len(counts))).tolist()
    links = traced.passages[:, 0].astype(np.int64)
    edge_ids, road_ids = network.directed_edge_ids[links], network.road_ids[links]
    passages = np.column_stack([edge_ids, traced.passages[:, 2] - traced.passages[:, 1], times_s])
    line = np.column_stack(lon_lat(traced.line[:, :3])).round(_DECIMALS)
    sigma_m = np.add.reduceat(keys.sigma_m[chain.key], chain_starts[:-1]) / np.diff(chain_starts)
    length_m = np.append(0, traced.passages[:, 2])[traced.passage_starts[1:]]
    figures = np.column_stack([keys.time_s[first_key], keys.time_s[last_key], length_m, confidence, sigma_m]).tolist()
    line_starts, passage_starts = traced.line_starts.tolist(), traced.passage_starts.tolist()
    return [
        (
            int(keys.track[first_key[index]]),
            Piece._make(
                [
                    *figures[index],
                    line[line_starts[index] : line_starts[index + 1]],
                    passages[passage_starts[index] : passage_starts[index + 1]],
                    road_ids[passage_starts[index] : passage_starts[index + 1]],
                    snapped[snapped_starts[index] : snapped_starts[index + 1]],
                ]
            ),
        )
        for index in np.flatnonzero(is_drawn).tolist()
    ]


@njit(cache=True)
def _passages(chain: Chain, routes: Routes, network: Network, capacity: int) -> tuple[Ints, Ints, Floats, Floats]:
    pieces, links, spans_m = np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty((capacity, 2))
    key_along_m = np.empty(len(chain.key))
    last, piece, route, before_m = -1, -1, -1, 0.0
    for index in range(len(chain.key)):
        if chain.opens_piece[index]:
            last, piece, before_m = last + 1, piece + 1, 0.0
            pieces[last], links[last], spans_m[last, 0] = piece, chain.link[index], chain.offset_m[index]
            spans_m[last, 1] = chain.offset_m[index]
        elif chain.departure_link[index] != links[last]:
            before_m += spans_m[last, 1] - spans_m[last, 0]
            turned_m = max(network.length_m[chain.departure_link[index]] - spans_m[last, 1], 0.0)
            last += 1
            pieces[last], links[last] = piece, chain.departure_link[index]
            spans_m[last, 0] = spans_m[last, 1] = turned_m
        if chain.pair[index] != SAME_LINK:
            route += 1
            for step in range(routes.counts[route], -1, -1):
                spans_m[last, 1] = network.length_m[links[last]]
                before_m += spans_m[last, 1] - spans_m[last, 0]
                last += 1
                pieces[last], spans_m[last, 0], spans_m[last, 1] = piece, 0.0, 0.0
                links[last] = routes.links[routes.firsts[route] + step - 1] if step else chain.link[index]
        spans_m[last, 1] = max(spans_m[last, 1], chain.offset_m[index])
        key_along_m[index] = before_m + spans_m[last, 1] - spans_m[last, 0]
    return pieces[: last + 1], links[: last + 1], spans_m[: last + 1], key_along_m


@njit(cache=True, error_model="numpy")
def _draw(
    passage_starts: Ints, links: Ints, spans_m: Floats, network: Network, capacity: int
) -> tuple[Floats, Ints, Floats, Ints]:
    passages, line_starts = np.empty((len(links), 5)), np.zeros(len(passage_starts), np.int64)
    line, line_passage, n_points = np.empty((capacity, 4)), np.empty(capacity, np.int64), 0
    points, offsets_m = network.points, network.point_offsets_m
    for piece in range(len(passage_starts) - 1):
        along_m = free_flow_s = 0.0
        for passage in range(passage_starts[piece], passage_starts[piece + 1]):
            link, from_m, to_m = links[passage], spans_m[passage, 0], spans_m[passage, 1]
            for segment in range(network.point_starts[link], network.point_starts[link + 1] - 1):
                low_m, high_m = max(offsets_m[segment], from_m), min(offsets_m[segment + 1], to_m)
                if high_m <= low_m:
                    continue
                for end in range(0 if n_points == line_starts[piece] else 1, 2):
                    at_m = high_m if end else low_m
                    share = (at_m - offsets_m[segment]) / (offsets_m[segment + 1] - offsets_m[segment])
                    for axis in range(3):
                        line[n_points, axis] = points[segment, axis] * (1 - share) + points[segment + 1, axis] * share
                    line[n_points, 3], line_passage[n_points] = along_m + (at_m - from_m), passage
                    n_points += 1
            passages[passage, 0], passages[passage, 1], passages[passage, 3] = link, along_m, free_flow_s
            along_m += to_m - from_m
            free_flow_s += (to_m - from_m) / network.length_m[link] * network.time_s[link]
            passages[passage, 2], passages[passage, 4] = along_m, free_flow_s
        line_starts[piece + 1] = n_points
    return passages, line_starts, line[:n_points], line_passage[:n_points]


@njit(cache=True, error_model="numpy")
def _snap(
    traced: Traced, chain_starts: Ints, key_fix: Ints, margins_m: Floats, fix_starts: Ints, fixes: Fixes
) -> tuple[Floats, Ints, Ints, Floats]:
    """Each fix's place and passage and whether it lies near them, then each passage's times of entry and exit."""
    n_fixes, line, passages, at = fix_starts[-1], traced.line, traced.passages, fixes.points
    points, passage_of, is_near = np.empty((n_fixes, 3)), np.empty(n_fixes, np.int64), np.zeros(n_fixes, np.bool_)
    along_m, times_s = np.empty(n_fixes), np.empty((len(passages), 2))
    for piece in range(len(chain_starts) - 1):
        first, end = fix_starts[piece], fix_starts[piece + 1]
        if first == end:
            continue
        shift, last_segment = key_fix[chain_starts[piece]] - first, traced.line_starts[piece + 1] - 2
        key, low, furthest_m = chain_starts[piece], traced.line_starts[piece], 0.0
        for row in range(first, end):
            fix = row + shift
            key += key + 1 < chain_starts[piece + 1] and key_fix[key + 1] == fix
            from_m = traced.key_along_m[key]
            is_key = fix == key_fix[key]
            to_m = from_m if is_key else traced.key_along_m[key + 1]
            while low < last_segment and line[low + 1, 3] < from_m:
                low += 1
            segment, nearest, along_m[row] = low, np.inf, from_m
            while segment <= last_segment and line[segment, 3] <= to_m:
                share, squared = project(line, segment, at[fix, 0], at[fix, 1], at[fix, 2])
                if squared < nearest:
                    nearest = squared
                    along_m[row] = min(max(line[segment, 3] * (1 - share) + line[segment + 1, 3] * share, from_m), to_m)
                segment += 1
            is_near[row] = is_key or nearest <= max(margins_m[key], _SNAP_SIGMAS * fixes.claimed_sigma_m[fix]) ** 2
            if fixes.claimed_sigma_m[fix] > margins_m[key]:
                is_near[row] = False  # too vague to place between its neighbours
            if is_near[row]:
                furthest_m = max(furthest_m, along_m[row])
            points[row, 0] = furthest_m

        # Halfway between the furthest so far and the least still to come never goes backwards, and has no bias.
        least_m = np.inf
        for row in range(end - 1, first - 1, -1):
            if is_near[row]:
                least_m = min(least_m, along_m[row])
                along_m[row] = (points[row, 0] + least_m) / 2

        segment, entered = traced.line_starts[piece], traced.passage_starts[piece]
        earlier_s, earlier_free_flow_s = fixes.time_s[first + shift], 0.0
        times_s[entered, 0] = earlier_s
        for row in range(first, end):
            if not is_near[row]:
                for axis in range(3):
                    points[row, axis] = at[row + shift, axis]
                continue
            while segment < last_segment and line[segment + 1, 3] < along_m[row]:
                segment += 1
            share = min((along_m[row] - line[segment, 3]) / (line[segment + 1, 3] - line[segment, 3] + 1e-12), 1.0)
            for axis in range(3):
                points[row, axis] = line[segment, axis] * (1 - share) + line[segment + 1, axis] * share
            passage = passage_of[row] = traced.line_passage[segment + 1]
            share = (along_m[row] - passages[passage, 1]) / (passages[passage, 2] - passages[passage, 1])
            free_flow_s = passages[passage, 3] * (1 - share) + passages[passage, 4] * share
            # The time between two fixes is shared out as the router would have spent it.
            now_s = fixes.time_s[row + shift]
            while entered < passage:
                share = (passages[entered, 4] - earlier_free_flow_s) / (free_flow_s - earlier_free_flow_s + 1e-12)
                times_s[entered, 1] = earlier_s + min(max(share, 0.0), 1.0) * (now_s - earlier_s)
                times_s[entered + 1, 0] = times_s[entered, 1]
                entered += 1
            earlier_s, earlier_free_flow_s = now_s, free_flow_s
        times_s[entered, 1] = earlier_s
        for passage in range(entered + 1, traced.passage_starts[piece + 1]):
            times_s[passage, 0] = times_s[passage, 1] = earlier_s
    return points, passage_of, is_near, times_s
