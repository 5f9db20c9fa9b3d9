import numpy as np
import pytest
from pytest import approx
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

from tests.toolbox.planes import Plane

SIGMAS = np.sqrt(-2 * np.log(0.32))
FUNCTIONS = ["filter_track", "smooth_track", "particle_filter_track"]


def drive(n=60):
    """Irregular steps, a repeated instant and a long gap, with radii that differ."""
    random = np.random.default_rng(0)
    steps = random.uniform(0.5, 6, n)
    steps[[10, 30]] = 0, 5000
    radii = random.uniform(4, 60, n)
    positions = np.minimum(steps, 6).cumsum()[:, None] * [2, 1] + random.normal(0, radii[:, None] / SIGMAS, (n, 2))
    return np.column_stack([positions - 50, radii, 1.7e9 + steps.cumsum()])


def by_statsmodels(fixes, axis, acceleration=0.7):
    steps = np.append(np.diff(fixes[:, 3]), 1)
    variances = (fixes[:, 2] / SIGMAS) ** 2
    model = KalmanSmoother(1, 2, tolerance=0)
    model.bind(np.append(np.nan, fixes[1:, axis]))
    model["design"], model["selection"], model["obs_cov"] = [[1, 0]], np.eye(2), variances[None, None]
    model["transition"] = np.array([[steps**0, steps], [0 * steps, steps**0]])
    model["state_cov"] = acceleration**2 * np.array([[steps**3 / 3, steps**2 / 2], [steps**2 / 2, steps]])
    model.initialize_known(np.array([fixes[0, axis], 0]), np.diag([variances[0], 50**2]))
    return model.smooth()


@pytest.mark.parametrize(("function", "state"), [("filter_track", "filtered"), ("smooth_track", "smoothed")])
def test_kalman_matches_statsmodels(db, plane, function, state):
    fixes = drive()
    found = plane.vertices(db, f"wayfix.{function}(%s, error_correlation => 0)", plane.line(fixes))
    for axis in (0, 1):
        expected = by_statsmodels(fixes, axis)
        assert found[:, axis] == approx(getattr(expected, f"{state}_state")[0], abs=0.02)
    variances = getattr(expected, f"{state}_state_cov")[0, 0]
    assert np.delete(found[:, 2], 30) == approx(np.delete(SIGMAS * np.sqrt(np.abs(variances)), 30), rel=1e-3)
    assert (found[:, 3] == fixes[:, 3]).all()


def test_particles_with_light_tails_are_the_kalman_filter(db, plane):
    fixes = drive()
    found = plane.vertices(db, "wayfix.particle_filter_track(%s, 2000, 10000)", plane.line(fixes))
    assert found[:, 0] == approx(by_statsmodels(fixes, 0).filtered_state[0], abs=0.5)


def test_particles_ignore_wild_fixes_and_repeat_with_their_seed(db):
    plane, random = Plane(), np.random.default_rng(0)
    truth = np.arange(300.0)[:, None] * [5, 0]
    fixes = np.column_stack([random.normal(truth, 5), np.full(300, 7.5), np.arange(300)])
    fixes[20::15, 1] += 400

    def filtered(call):
        return plane.vertices(db, f"wayfix.{call}", plane.line(fixes))[:, :2]

    particles = filtered("particle_filter_track(%s)")
    assert np.hypot(*(particles - truth).T).max() < 20 < 100 < np.hypot(*(filtered("filter_track(%s)") - truth).T).max()
    assert (particles == filtered("particle_filter_track(%s, seed => 0)")).all()
    assert (particles != filtered("particle_filter_track(%s, seed => 1)")).any()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_errors_that_fixes_share_are_not_averaged_away(db, function):
    plane = Plane()
    line = plane.line([(0, 0, second) for second in range(50)])
    radii = plane.vertices(db, f"wayfix.{function}(%s, default_radius_m => 30, error_correlation => 1)", line)[:, 2]
    assert radii == approx(30)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_null_empty_single_and_untimed_tracks(db, refusal, function):
    assert db.value(f"select wayfix.{function}(null)") is None
    assert db.value(f"select st_isempty(wayfix.{function}('LINESTRING EMPTY'))")
    assert db.value(f"select st_astext(wayfix.{function}('POINT ZM (5 52 8 100)'), 6)") == "POINT ZM (5 52 8 100)"
    for line in ("LINESTRING (5 52, 6 52)", "LINESTRING M (5 52 9, 6 52 8)"):
        assert "rising order" in refusal(f"select wayfix.{function}('{line}')")
    assert "LineString" in refusal(f"select wayfix.{function}('MULTIPOINT (5 52)')")
    assert "acceleration_mps2" in refusal(f"select wayfix.{function}('POINT M (5 52 0)', acceleration_mps2 => 0)")
