import numpy as np
from pytest import approx

from tests.toolbox.planes import Plane


def replayed(db, line, options=""):
    return {
        (row.sensing, row.uploading): row for row in db.rows(f"select * from wayfix.replay_energy(%s{options})", line)
    }


def test_a_steady_walk_by_hand(db, plane):
    """1,000 s at 1 m/s, with a threshold of 100.5 m and a top speed of 2 m/s."""
    found = replayed(db, plane.line([(second - 500, 0, second) for second in range(1001)]), ", 100.5, 2, 20")
    receiver_j = 2 + 1000 * 0.3
    assert found["continuous", "every_fix"][2:] == approx((1001, 0, 1001, receiver_j + 3003, 0, 0, 1))
    assert found["continuous", "distance"][2:6] == approx((1001, 0, 10, receiver_j + 30))  # every 101 s
    assert found["continuous", "distance"].max_error_m == approx(100)
    assert found["continuous", "dead_reckoning"].n_uploads == 2  # the second one carries the velocity
    # It sleeps for 50.25 s, and so wakes at every 51st vertex.
    assert found["duty_cycle", "every_fix"][2:6] == approx((20, 0, 20, 20 * 2 + 20 * 3))
    assert found["duty_cycle", "every_fix"].max_error_m == approx(50)
    # The network's error leaves 80.5 m, or 41 s.
    assert found["sensor_management", "every_fix"][2:6] == approx((25, 25, 25, 5 + 25 * 0.5 + 25 * 3))
    assert found["sensor_management", "every_fix"].max_error_m == approx(40 + 20)


def test_the_threshold_holds_up_to_the_top_speed_only(db):
    random = np.random.default_rng(0)
    headings = random.normal(0, 0.2, 900).cumsum()
    line = Plane().line(np.column_stack([6 * np.sin(headings).cumsum(), 6 * np.cos(headings).cumsum(), np.arange(900)]))
    for policies, row in replayed(db, line, ", max_speed_mps => 6").items():
        assert row.share_within_threshold > (0.9 if "dead_reckoning" in policies else 0.9999), policies
    assert replayed(db, line, ", max_speed_mps => 1")["duty_cycle", "every_fix"].share_within_threshold < 0.5


def test_a_phone_at_rest_needs_one_fix(db):
    found = replayed(db, Plane().line([(0, 0, second) for second in range(0, 3600, 5)]))
    assert found["sensor_management", "distance"].n_fixes == 1


def test_null_empty_single_and_untimed_tracks(db, refusal):
    assert replayed(db, None) == replayed(db, "LINESTRING EMPTY") == {}
    assert replayed(db, "POINT M (5 52 0)")["duty_cycle", "distance"][2:] == (1, 0, 1, 5, 0, 0, 1)
    assert "rising order" in refusal("select wayfix.replay_energy('LINESTRING (5 52, 6 52)')")
    assert "upload_j" in refusal("select wayfix.replay_energy('POINT M (5 52 0)', upload_j => -1)")
