"""The matcher's kernels against brute force, and the measure of mismatch against hand calculation."""

import itertools

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod, Proj
from pytest import approx

from benchmarks.route_mismatch import wrong_and_true_m
from wayfix_udfs.arrays import starts_of
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.matching.candidates import RoadIndex
from wayfix_udfs.matching.lattice import Hops
from wayfix_udfs.matching.model import MODEL
from wayfix_udfs.matching.network import LINK_RECORD, boxes_around, unpack_network
from wayfix_udfs.matching.viterbi import NONE, Decoding, decode

SEEDS = st.integers(0, 2**32 - 1)
ORIGINS = st.sampled_from([(5, 52), (179.999, -17), (-70, 84), (0, 0)])


def degrees(metres, origin=(5, 52)):
    projection = Proj(proj="aeqd", lon_0=origin[0], lat_0=origin[1], ellps="WGS84")
    return np.column_stack(projection(*np.array(metres, float).T, inverse=True))


@given(SEEDS, ORIGINS)
def test_candidates_are_all_links_within_the_radius(seed, origin):
    rng = np.random.default_rng(seed)
    lines, spots = rng.uniform(-400, 400, (12, 3, 2)), rng.uniform(-400, 400, (10, 2))
    records = np.array([(n, 2 * n, n, 2 * n, 2 * n + 1, 10, False, 3) for n in range(12)], LINK_RECORD)
    wkbs = [shapely.LineString(degrees(line, origin)).wkb for line in lines]
    index = RoadIndex(unpack_network(records.tobytes(), b"".join(wkbs)))
    radii_m = np.full(10, 90.0)
    found = index.near(earth_centred(*degrees(spots, origin).T), radii_m, radii_m, np.ones(10, bool), 12)
    for number, spot in enumerate(shapely.points(spots)):
        own = slice(*found.starts[number : number + 2])
        distances_m = shapely.distance(shapely.linestrings(lines), spot)
        assert found.distance_m[own] == approx(np.sort(distances_m[distances_m <= 90]), abs=0.05)
        assert found.distance_m[own] == approx(distances_m[found.link[own]], abs=0.05)


@given(SEEDS, ORIGINS)
def test_boxes_cover_their_circles(seed, origin):
    rng = np.random.default_rng(seed)
    (lon, lat), radius_m = degrees(rng.uniform(-9000, 9000, (20, 2)), origin).T, rng.uniform(1, 5000, 20)
    west, south, east, north = boxes_around(lon, lat, radius_m).T[..., None]
    rim_lon, rim_lat, _ = Geod(ellps="WGS84").fwd(lon, lat, rng.uniform(0, 360, 20), radius_m)
    assert ((west <= rim_lon) & (rim_lon <= east) & (south <= rim_lat) & (rim_lat <= north)).any(axis=0).all()


@given(SEEDS)
def test_viterbi_finds_the_cheapest_of_all_ways(seed):
    rng = np.random.default_rng(seed)
    n_keys, width = 5, 2
    emissions, moves = rng.exponential(3, (n_keys, width)), rng.exponential(12, (n_keys - 1, width, width)).astype("f4")

    off_road = rng.uniform(3, 12, n_keys)

    def cost(way):
        total = sum(off_road[key] if at == NONE else emissions[key, at] for key, at in enumerate(way))
        for key, (before, after) in enumerate(itertools.pairwise(way)):
            apart = MODEL.break_cost / 2 * ((before != NONE) + (after != NONE))
            total += apart if NONE in (before, after) else min(apart, float(moves[key, before, after]))
        return total

    start, unused = np.arange(n_keys - 1), np.zeros(n_keys - 1)
    hops = Hops(start, start + 1, unused, unused, unused, np.arange(n_keys) * width**2)
    starts, hop_starts = np.arange(n_keys + 1) * width, starts_of(np.bincount(hops.end))
    found = Decoding(
        *decode(np.array([0, n_keys]), starts, hops, hop_starts, emissions.ravel(), off_road, moves.ravel(), MODEL)
    )
    costs = {way: cost(way) for way in itertools.product([NONE, *range(width)], repeat=n_keys)}
    best = min(costs, key=costs.get)
    assert tuple(np.where(found.candidate == NONE, NONE, found.candidate % width)) == best
    through = [
        min(each for way, each in costs.items() if way[key] == at) for key in range(n_keys) for at in range(width)
    ]
    assert found.regret == approx(np.array(through) - costs[best], abs=1e-4)


@pytest.mark.parametrize(
    ("matched", "wrong_m"),
    [
        pytest.param([[(0, 0), (1000, 0)]], 0, id="right"),
        pytest.param([], 940, id="nothing"),
        pytest.param([[(1000, 0), (0, 0)]], 2 * 940, id="backwards"),
        pytest.param([[(0, 0), (300, 0)], [(500, 0), (1000, 0)]], 200, id="broken"),
        pytest.param(
            [[(0, 0), (300, 0), (300, 100), (500, 100), (500, 0), (1000, 0)]], 400 + 200, id="round the block"
        ),
    ],
)
def test_mismatch_is_added_plus_missed_length(matched, wrong_m):
    true = degrees([(0, 0), (1000, 0)])
    assert wrong_and_true_m([degrees(line) for line in matched], [true], *true) == approx((wrong_m, 1000), abs=7)
