from functools import cache

import numpy as np
import pytest
import shapely
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.toolbox.planes import GEOD, Plane
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.trajectories import alignment, similarity

FUNCTIONS = ["dtw_m", "frechet_m", "lcss_similarity", "lockstep_m"]
POINTS = st.lists(st.tuples(st.integers(-500, 500), st.integers(-500, 500)), min_size=2, max_size=12)


def by_definition(plane, first_m, second_m, tolerance_m):
    """DTW, Frechet and LCSS by their recurrences, over GeographicLib's distances."""
    first, second = (np.transpose(plane.degrees(points)) for points in (first_m, second_m))

    @cache
    def table(i, j):
        if i < 0 or j < 0:
            return (0, 0, 0) if i == j else (np.inf, np.inf, 0)
        metres = GEOD.inv(*first[i], *second[j])[2]
        sums, greatest, counts = zip(table(i - 1, j - 1), table(i - 1, j), table(i, j - 1), strict=True)
        return metres + min(sums), max(metres, min(greatest)), counts[0] + 1 if metres <= tolerance_m else max(counts)

    dtw, frechet, n_common = table(len(first) - 1, len(second) - 1)
    return dtw, frechet, n_common / min(len(first), len(second))


def measured(db, plane, first_m, second_m, tolerance_m):
    query = """
        select wayfix.dtw_m(a, b), wayfix.frechet_m(a, b), wayfix.lcss_similarity(a, b, %s)
        from (select %s::geometry as a, %s::geometry as b) as lines
    """
    return db.row(query, tolerance_m, plane.line(first_m), plane.line(second_m))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(POINTS, POINTS)
def test_measures_match_their_definitions(db, plane, first_m, second_m):
    found = measured(db, plane, first_m, second_m, 300.123)
    assert found == approx(by_definition(plane, first_m, second_m, 300.123), abs=1e-3)


@pytest.mark.parametrize(("reach_m", "tolerance"), [(1e5, 1e-5), (2e6, 1e-3)])
def test_distant_lines_are_measured_along_the_surface(db, plane, reach_m, tolerance):
    lines_m = np.random.default_rng(0).uniform(-reach_m, reach_m, (2, 40, 2))
    assert measured(db, plane, *lines_m, reach_m) == approx(by_definition(plane, *lines_m, reach_m), rel=tolerance)


@pytest.mark.parametrize("cells_at_once", [1, 9, 30])
def test_an_alignment_goes_on_where_it_paused(plane, monkeypatch, cells_at_once):
    monkeypatch.setattr(alignment, "_CELLS_AT_ONCE", cells_at_once)
    first_m, second_m = (np.random.default_rng(n).uniform(-200, 200, (n, 2)) for n in (9, 12))
    lines = [similarity.Line(earth_centred(*plane.degrees(points))) for points in (first_m, second_m)]
    dtw, frechet, lcss = (similarity.distance(*lines, measure, 150) for measure in ("dtw", "frechet", "lcss"))
    assert (dtw, frechet, 1 - lcss) == approx(by_definition(plane, first_m, second_m, 150), rel=1e-6)


def test_a_matrix_matches_geos_and_numpy(db, plane):
    walks = np.random.default_rng(0).normal(0, 20, (4, 70, 2)).cumsum(axis=1)
    tracks = [*map(plane.line, walks), None, "LINESTRING EMPTY"]
    pairs = [(i, j) for i in range(4) for j in range(i + 1, 4)]
    for measure, expected in {
        "frechet": lambda a, b: shapely.frechet_distance(shapely.linestrings(a), shapely.linestrings(b)),
        "lockstep": lambda a, b: np.linalg.norm(a - b),
    }.items():
        found = db.rows("select * from wayfix.distance_matrix(%s::text[]::geometry[], %s)", tracks, measure)
        assert np.array(found) == approx(np.array([(i + 1, j + 1, expected(walks[i], walks[j])) for i, j in pairs]))


def test_projected_lines_are_measured_on_the_ground(db):
    lines = Plane().line([(0, 0), (100, 0)]), Plane().line([(0, 30), (100, 40)])
    query = "select wayfix.dtw_m(st_transform(st_geomfromtext(%s, 4326), 3857), %s)"
    assert db.value(query, *lines) == approx(70)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_null_empty_and_single_points(db, function):
    for nothing in (None, "LINESTRING EMPTY"):
        assert db.value(f"select wayfix.{function}(%s, 'POINT (5 52)')", nothing) is None
    expected = 0 if function == "lcss_similarity" else GEOD.inv(179.999, 0, -179.999, 0)[2]
    assert db.value(f"select wayfix.{function}('POINT (179.999 0)', 'POINT (-179.999 0)')") == approx(expected)


def test_a_matrix_of_fewer_than_two_is_empty(db):
    for tracks in (None, [], ["POINT (5 52)"]):
        assert db.rows("select * from wayfix.distance_matrix(%s::text[]::geometry[])", tracks) == []


def test_bad_arguments_are_named(refusal):
    line = "'LINESTRING (5 52, 6 52)'::geometry"
    assert "resample_track" in refusal(f"select wayfix.lockstep_m({line}, 'POINT (5 52)')")
    assert "latitude" in refusal(f"select wayfix.dtw_m({line}, 'LINESTRING (52 120, 52 121)')")
    assert "measure" in refusal(f"select wayfix.distance_matrix(array[{line}], 'edit')")
    assert "number of tracks" in refusal(f"select wayfix.distance_matrix(array_fill({line}, '{{5001}}'))")
    assert "limit" in refusal(f"select wayfix.dtw_m(long, long) from wayfix.resample_track({line}, 400000) as long")
