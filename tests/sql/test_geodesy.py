import psycopg
import pytest
from geographiclib.geodesic import Geodesic
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

lons, lats = st.floats(-180, 180), st.floats(-90, 90)
reusing_the_database = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@reusing_the_database
@given(lons, lats, lons, lats)
def test_distance_is_geodesic(db, lon1, lat1, lon2, lat2):
    expected = Geodesic.WGS84.Inverse(lat1, lon1, lat2, lon2)["s12"]
    assert db.value("select wayfix.distance_m(%s, %s, %s, %s)", lon1, lat1, lon2, lat2) == pytest.approx(
        expected, abs=1e-3
    )


@reusing_the_database
@given(st.sampled_from([0.0, 179.999, -180.0]), lats, st.floats(0, 360), st.floats(0, 1))
def test_a_step_is_interpolated_along_the_geodesic(db, lon, lat, azimuth, fraction):
    line = Geodesic.WGS84.Line(lat, lon, azimuth)
    end, expected = line.Position(400), line.Position(400 * fraction)
    step = (lon, lat, end["lon2"], end["lat2"], fraction)
    found = db.row(
        "select wayfix._lon_between(%s, %s, %s, %s, %s) x, wayfix._lat_between(%s, %s, %s, %s, %s) y", *step, *step
    )
    assert abs(found.x) <= 180
    assert Geodesic.WGS84.Inverse(found.y, found.x, expected["lat2"], expected["lon2"])["s12"] < 0.06


def test_null_in_gives_null_out(db):
    assert db.row("select wayfix.distance_m(0, 0, null, 1) d, (wayfix.rate_interval(null, '{1}')).low") == (None, None)


def test_a_bad_argument_is_named(db):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="level must lie between 0 and 1, got 95"):
        db.rows("select wayfix.rate_interval('{1,2}', '{3,3}', level => 95)")
