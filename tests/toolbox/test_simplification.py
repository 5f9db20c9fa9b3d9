import numpy as np
import pytest
import shapely
from pytest import approx

from tests.toolbox.planes import GEOD, Plane

CALLS = ["simplify_track(%s)", "simplify_track(%s, 5, 'synchronised')", "simplify_track_mdl(%s)", "resample_track(%s)"]


@pytest.mark.parametrize("seed", range(3))
def test_douglas_peucker_keeps_the_vertices_that_geos_keeps(db, plane, seed):
    walk = np.column_stack([np.random.default_rng(seed).normal(1, 12, (300, 2)).cumsum(axis=0), np.arange(300)])
    expected = shapely.get_coordinates(
        shapely.simplify(shapely.linestrings(walk), 15, preserve_topology=False), include_z=True
    )
    assert plane.vertices(db, "wayfix.simplify_track(%s, 15)", plane.line(walk))[:, [0, 1, 3]] == approx(
        expected, abs=1e-3
    )
    for error in ("perpendicular", "synchronised"):
        query = f"select {error}_m from wayfix.simplification_error(%s, wayfix.simplify_track(%s, 15, '{error}'))"
        assert 12 < db.value(query, *[plane.line(walk)] * 2) <= 15


def test_only_synchronised_error_keeps_a_halt(db, plane):
    line = plane.line([(-100, 0, 0), (0, 0, 10), (0, 0, 500), (50, 0, 505), (100, 0, 510)])
    assert plane.vertices(db, "wayfix.simplify_track(%s)", line)[:, 3].tolist() == [0, 510]
    assert plane.vertices(db, "wayfix.simplify_track(%s, error => 'synchronised')", line)[:, 3].tolist() == [
        0,
        10,
        500,
        510,
    ]


def test_a_long_geodesic_is_straight(db):
    flight = ", ".join(f"{lon} {lat}" for lon, lat in GEOD.npts(170, 50, -175, 55, 50))
    assert db.value("select st_npoints(wayfix.simplify_track(%s, 50))", f"LINESTRING ({flight})") == 2


def test_description_length_cuts_where_a_chord_costs_more_bits(db, plane):
    # The chord costs log2(160) + 2 * log2(60 * 60) = 30.95 bits, and the two steps 2 * log2(100) = 13.29.
    line = plane.line([(-80, 0, 0), (0, 60, 1), (80, 0, 2)])
    assert plane.vertices(db, "wayfix.simplify_track_mdl(%s, 17.6)", line)[:, 3].tolist() == [0, 1, 2]
    assert plane.vertices(db, "wayfix.simplify_track_mdl(%s, 17.7)", line)[:, 3].tolist() == [0, 2]


def test_the_three_errors_of_a_triangle(db, plane):
    lines = plane.line([(-30, 0, 0), (0, 30, 5), (30, 0, 6)]), plane.line([(-30, 0, 0), (30, 0, 6)])
    assert db.row("select * from wayfix.simplification_error(%s, %s)", *lines) == approx(
        (30, 90, np.hypot(20, 30)), abs=1e-3
    )


def test_resampling_by_length_and_by_time(db, plane):
    line = plane.line([(-100, 0, 0), (200, 0, 10), (200, 100, 40)])
    assert plane.vertices(db, "wayfix.resample_track(%s, 3)", line)[1, [0, 1, 3]] == approx([100, 0, 20 / 3], abs=1e-3)
    assert plane.vertices(db, "wayfix.resample_track(%s, 3, 'time')", line)[1, [0, 1, 3]] == approx(
        [200, 100 / 3, 20], abs=1e-3
    )


@pytest.mark.parametrize("call", CALLS)
def test_null_empty_and_single_points(db, call):
    assert db.value(f"select wayfix.{call}", None) is None
    assert db.value(f"select st_isempty(wayfix.{call})", "LINESTRING EMPTY")
    assert db.row(f"select st_xmin(wayfix.{call}), st_ymax(wayfix.{call})", *["POINT M (5 52 0)"] * 2) == approx(
        (5, 52)
    )


def test_errors_of_degenerate_tracks(db, refusal):
    query = "select * from wayfix.simplification_error(%s, %s)"
    assert db.row(query, None, None) == db.row(query, "LINESTRING EMPTY", "POINT (5 52)") == (None, None, None)
    assert db.row(query, "POINT (5 52)", "POINT (5 52)") == (0, 0, None)
    others = Plane().line([(0, 0), (9, 9)]), Plane().line([(0, 0), (5, 5)])
    assert "vertices of track" in refusal(query % tuple(f"'{line}'" for line in others))
