import itertools

import numpy as np
import pytest
import shapely
from pytest import approx
from sklearn.cluster import DBSCAN

from wayfix_udfs.trajectories.traclus import cluster_segments


def test_k_medoids_finds_the_best_of_all_choices(db, plane):
    random = np.random.default_rng(0)
    walks = random.normal(0, 15, (12, 8, 2)).cumsum(axis=1) + random.normal(0, 150, (3, 1, 2)).repeat(4, axis=0)
    lines = shapely.linestrings(walks)
    matrix = shapely.frechet_distance(lines[:, None], lines)
    best = np.array(min(itertools.combinations(range(12), 3), key=lambda rows: matrix[list(rows)].min(axis=0).sum()))
    found = db.rows("select * from wayfix.k_medoids(%s::text[]::geometry[], 3)", [None, *map(plane.line, walks)])
    assert [row.medoid_number - 2 for row in found] == best[matrix[best].argmin(axis=0)].tolist()
    assert [row.distance for row in found] == approx(matrix[best].min(axis=0))


def test_routes_differ_by_way_and_direction_but_not_by_sampling(db, plane):
    straight, detour = np.linspace((-2000, 0), (2000, 0), 200), [(-2000, 0), (0, 900), (2000, 0)]
    tracks = [detour, straight, straight[::-1], straight[[0, -1]] + (0, 40), straight + (0, 100)]  # noqa: RUF005
    found = db.rows("select * from wayfix.group_routes(%s::text[]::geometry[])", list(map(plane.line, tracks)))
    assert [(row.route, row.medoid_number) for row in found] == [(2, 1), (1, 4), (3, 3), (1, 4), (1, 4)]
    # Points are compared 62.5 m apart, which adds up to half of that along the way.
    for row, across_m in zip(found, [0, 40, 0, 0, 60], strict=True):
        assert across_m - 0.1 <= row.distance_m <= np.hypot(across_m, 32)


def segment_distance(first, second):
    """As Lee, Han and Whang define it."""
    shorter, longer = sorted((first, second), key=lambda ends: abs(ends[1] - ends[0]))
    length = abs(longer[1] - longer[0])
    turned = (shorter - longer[0]) / (longer[1] - longer[0]) * length
    offsets, step = abs(turned.imag), turned[1] - turned[0]
    parallel = min(*abs(turned.real), *abs(turned.real - length))
    return (offsets**2).sum() / (offsets.sum() or 1) + parallel + (abs(step.imag) if step.real > 0 else abs(step))


@pytest.mark.parametrize("seed", range(3))
def test_the_indexed_clustering_is_scikit_learns_on_all_pairs(seed):
    random = np.random.default_rng(seed)
    starts = random.uniform(0, 600, (130, 2)) @ [1, 1j]
    segments = np.column_stack([starts, starts + random.normal((60, 0), (70, 15), (130, 2)) @ [1, 1j]])
    matrix = [[segment_distance(first, second) for second in segments] for first in segments]
    expected = DBSCAN(eps=50, min_samples=4, metric="precomputed").fit_predict(matrix)
    found = cluster_segments(np.stack([segments.real, segments.imag, 0 * segments.real], axis=-1), 50, 4)
    assert expected.max() > 2 and found.tolist() == expected.tolist()


def test_traclus_finds_the_stretch_that_tracks_share(db, plane):
    def track(north_m, leaves_m):
        corners = [(-500, leaves_m), (-500, north_m), (500, north_m), (500, -leaves_m)]
        return plane.line(np.vstack([np.linspace(*leg, 5)[:-1] for leg in itertools.pairwise(corners)]))

    tracks = [track(0, 900), track(10, -900), track(20, 700), track(30, -700), plane.line([(500, 5), (-500, 5)])]
    (found,) = db.rows(
        "select *, st_asbinary(representative) as wkb from wayfix.traclus(%s::text[]::geometry[])", tracks
    )
    assert (found.n_segments, found.track_numbers) == (4, [1, 2, 3, 4])
    middle = plane.metres(*shapely.get_coordinates(shapely.from_wkb(found.wkb)).T)
    assert middle == approx(np.array([(-500, 15), (500, 15)]), abs=0.1)


def test_laps_of_one_track_are_no_cluster(db, plane):
    laps = plane.line([(0, 0), (900, 0), (900, 900), (0, 900)] * 5)
    assert db.rows("select * from wayfix.traclus(array[%s::geometry])", laps) == []


@pytest.mark.parametrize(
    "call",
    ["k_medoids(%s::text[]::geometry[], 2)", "group_routes(%s::text[]::geometry[])", "traclus(%s::text[]::geometry[])"],
)
def test_null_empty_and_single_points(db, call):
    for tracks in (None, [], [None, "LINESTRING EMPTY"]):
        assert db.rows(f"select * from wayfix.{call}", tracks) == []
    assert db.rows(f"select * from wayfix.{call}", ["POINT (5 52)"]) == ([] if "traclus" in call else [(1, 1, 1, 0)])
