"""How unlikely each candidate and each move is, and the parameters of that which a track itself reveals."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.arrays import norms, owners_of
from wayfix_udfs.matching.candidates import Candidates
from wayfix_udfs.matching.key_points import KeyPoints
from wayfix_udfs.matching.lattice import SAME_LINK, Hops, Moves
from wayfix_udfs.matching.model import Model
from wayfix_udfs.matching.network import Network
from wayfix_udfs.matching.reach import turn_cost
from wayfix_udfs.packed import Floats

_SAME_PLACE_M = 1e-3


class Expectations(NamedTuple):
    """What is expected of each hop."""

    beta_m: Floats
    time_s: Floats
    time_sigma_s: Floats
    time_weight: Floats
    usual_speed_mps: Floats


def emission_costs(candidates: Candidates, keys: KeyPoints, model: Model) -> tuple[Floats, Floats]:
    """Each candidate's cost, Gaussian with a heavy tail, and each key point's for being off the roads.

    Key points close together share most of their error, so each counts for less.
    """
    key = owners_of(candidates.starts)
    sigmas = np.maximum(candidates.distance_m / keys.sigma_m[key], 1e-9)
    core = np.minimum(sigmas, model.gaussian_sigmas)
    steps_m = np.append(np.where(np.diff(keys.track), 0, norms(np.diff(keys.points, axis=0))), 0)[: len(keys.track)]
    spacing_m = np.maximum(np.maximum(steps_m, np.roll(steps_m, 1)), model.min_spacing_m)
    weight = spacing_m / (spacing_m + model.correlation_m)
    off_road = np.minimum(weight * model.off_road_cost, model.max_off_road_cost)
    return weight[key] * core**2 * (0.5 + np.log(sigmas / core)), off_road


@njit(cache=True, error_model="numpy")
def move_costs(
    hops: Hops, moves: Moves, candidates: Candidates, network: Network, expected: Expectations, model: Model
) -> tuple[NDArray[np.floating], NDArray[np.integer]]:
    """Each move's cost, and the row of the candidate that it really sets out from: its twin's after a U-turn."""
    costs, departures = np.empty(len(moves.pair), np.float32), np.empty(len(moves.pair), np.int8)
    starts, links, offsets_m = candidates.starts, candidates.link, candidates.offset_m
    last_heading, first_heading, lengths_m = network.last_heading, network.first_heading, network.length_m
    paces, reaches = network.time_s / (lengths_m + 1e-9), moves.reaches
    for hop in range(len(hops.start)):
        first_origin, first_goal = starts[hops.start[hop]], starts[hops.end[hop]]
        n_origins, n_goals = starts[hops.start[hop] + 1] - first_origin, starts[hops.end[hop] + 1] - first_goal
        first_move, limit_s = hops.move_starts[hop], hops.limit_s[hop]
        possible_s = model.max_haste * (hops.elapsed_s[hop] + model.haste_grace_s)
        if network.is_speed_assumed[links[first_origin]]:
            possible_s = np.inf
        per_beta, per_sigma = 1 / expected.beta_m[hop], 1 / expected.time_sigma_s[hop]
        # Nobody turns a corner at speed.
        turn_weight = 1 + (hops.straight_m[hop] / (hops.elapsed_s[hop] + 1) / model.cornering_mps) ** 2
        for row in range(n_origins):
            link, origin_m = links[first_origin + row], offsets_m[first_origin + row]
            for column in range(n_goals):
                move, goal = first_move + row * n_goals + column, links[first_goal + column]
                pair, goal_m = moves.pair[move], offsets_m[first_goal + column]
                if pair == SAME_LINK:
                    # Jitter backwards along a link has a negative length.
                    cost, length_m, time_s = 0.0, goal_m - origin_m, max(goal_m - origin_m, 0.0) * paces[link]
                elif reaches.cost_s[pair] > limit_s:
                    # Another hop may have had the pair searched further.
                    costs[move], departures[move] = np.inf, row
                    continue
                else:
                    cost, leaving, rest_m = 0.0, link, lengths_m[link] - origin_m
                    length_m = rest_m + reaches.length_m[pair] + goal_m
                    time_s = rest_m * paces[link] + reaches.time_s[pair] + goal_m * paces[goal]
                    if reaches.first_link[pair] >= 0:
                        cost = turn_cost(last_heading, first_heading, link, reaches.first_link[pair], model)
                        leaving = reaches.last_link[pair]
                    cost += reaches.turn_cost[pair] + turn_cost(last_heading, first_heading, leaving, goal, model)
                    cost *= turn_weight
                haste = (time_s - expected.time_s[hop]) * per_sigma
                time_cost = haste * haste / 2
                time_cost /= 1 + time_cost / (model.max_fast_cost if haste > 0 else model.max_slow_cost)
                # Drivers prefer fast roads: time lost on a slow one counts like the detour that it would pay for.
                lost_m = model.slow_road_weight * (time_s * expected.usual_speed_mps[hop] - max(length_m, 0.0))
                detour_cost = (abs(length_m - hops.straight_m[hop]) + lost_m) * per_beta
                cost += detour_cost + expected.time_weight[hop] * time_cost
                is_possible = time_s <= possible_s and (time_s <= limit_s or pair == SAME_LINK)
                costs[move], departures[move] = cost if is_possible else np.inf, row

        for row in range(n_origins):
            origin = first_origin + row
            for twin in range(n_origins):
                other = first_origin + twin
                if (
                    candidates.distance_m[other] == candidates.distance_m[origin]
                    and abs(offsets_m[origin] + offsets_m[other] - lengths_m[links[origin]]) < _SAME_PLACE_M
                    and turn_cost(last_heading, first_heading, links[origin], links[other], model) == model.u_turn_cost
                ):
                    for column in range(n_goals):
                        move, turned = first_move + row * n_goals + column, first_move + twin * n_goals + column
                        if costs[turned] + turn_weight * model.u_turn_cost < costs[move]:
                            costs[move], departures[move] = costs[turned] + turn_weight * model.u_turn_cost, twin
    return costs, departures
