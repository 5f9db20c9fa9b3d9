import numpy as np
import pytest
from geographiclib.geodesic import Geodesic
from hypothesis import given
from hypothesis import strategies as st

from tests.tracks import MONDAY_NOON_S, drawn, packed
from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import cell_records, logger_fixes, timeline_fixes
from wayfix_udfs.mobility.episodes import Episodes, Thresholds
from wayfix_udfs.mobility.rows import episode_rows
from wayfix_udfs.mobility.steps import distance_m
from wayfix_udfs.mobility.stored import StoredTrack
from wayfix_udfs.packed import LAT, RADIUS, TIME, pack_track

LIMITS = [100, 600, 300, 300, 72 * 3600, 350]
ORIGINS = [(5, 52), (179.9999, -17), (15, 78), (0, -89.9995)]


def episodes(track, episode, limits=LIMITS, count_exit=False):
    return episode_rows(None, pack_track(track), (None, None, None), [episode], limits, count_exit)


def spans(track, episode, **options):
    return [(row.started_s - MONDAY_NOON_S, row.ended_s - MONDAY_NOON_S) for row in episodes(track, episode, **options)]


def jumps(track):
    return Episodes(track, Thresholds(*LIMITS)).jumps.tolist()


def moved(track, rows, north_m):
    track[rows, LAT] += north_m / 111_000
    return track


@given(st.floats(-180, 180), st.floats(-80, 80), st.floats(0, 360), st.floats(1, 30_000))
def test_distances_are_geodesic(lon, lat, azimuth, metres):
    end = Geodesic.WGS84.Direct(lat, lon, azimuth, metres)
    assert distance_m(lon, lat, end["lon2"], end["lat2"]) == pytest.approx(metres, rel=0.006 if abs(lat) > 75 else 1e-4)


@pytest.mark.parametrize("origin", ORIGINS)
def test_a_drive_between_two_stays_anywhere_on_earth(origin):
    track = drawn((0, 0), (1800, 0), (2300, 5000), (4000, 5000), noise_m=5, origin=origin)
    np.testing.assert_allclose(spans(track, "stay"), [(0, 1800), (2300, 4000)], atol=4)
    np.testing.assert_allclose(spans(track, "trip"), [(1800, 2300)], atol=4)
    stay = episodes(track, "stay")[0]
    assert Geodesic.WGS84.Inverse(origin[1], origin[0], stay.lat, stay.lon)["s12"] < 15


@pytest.mark.parametrize("every_s", [1, 6, 30, 90])
def test_a_drive_with_traffic_stops_is_one_trip(every_s):
    track = drawn((0, 0), (90, 0), (400, 3000), (760, 3040), (1700, 12000), (1800, 12000), every_s=every_s, noise_m=8)
    assert spans(track, "trip") == [(0, 1800)]
    assert not spans(track, "stay")


@pytest.mark.parametrize(("halt_s", "n_stays"), [(590, 0), (600, 1)])
def test_the_shortest_stay(halt_s, n_stays):
    track = drawn((0, 0), (100, 2000), (100 + halt_s, 2000), (200 + halt_s, 4000), every_s=10)
    assert len(spans(track, "stay")) == n_stays


def test_time_until_seen_elsewhere_counts_only_when_asked():
    track = drawn((0, 0), (480, 0), (720, 4000), every_s=120)
    assert spans(track, "stay") == []
    assert spans(track, "stay", count_exit=True) == [(0, 480)]


@pytest.mark.parametrize(("parked_s", "n_trips"), [(290, 1), (310, 2), (30_000, 2)])
def test_five_silent_minutes_end_a_trip(parked_s, n_trips):
    wake_s = 300 + parked_s
    track = drawn((0, 0), (300, 3000), (wake_s, 3200), (wake_s + 300, 6000), every_s=10, silent=[(300, wake_s)])
    assert len(spans(track, "trip")) == n_trips
    for stay in episodes(track, "stay"):
        assert (stay.last_seen_s, stay.elsewhere_s) == (MONDAY_NOON_S + 300, MONDAY_NOON_S + wake_s)
        assert stay.unobserved_s == parked_s
    assert [gap.context for gap in episodes(track, "gap")] == ["stay"] * (n_trips - 1)


def test_a_tunnel_does_not_end_a_trip():
    track = drawn((0, 0), (1500, 30_000), every_s=5, silent=[(300, 900)])
    assert spans(track, "trip") == [(0, 1500)]
    assert [(gap.context, round(gap.metres)) for gap in episodes(track, "gap")] == [("trip", 12_000)]


def test_a_stay_is_not_stretched_to_a_distant_next_fix():
    track = drawn((0, 0), (1200, 0), (20_000, 9000), (21_200, 9000), every_s=20, silent=[(1200, 20_000)])
    assert spans(track, "stay") == [(0, 1200), (20_000, 21_200)]
    assert episodes(track, "stay")[0].elsewhere_s == MONDAY_NOON_S + 20_000
    assert [gap.context for gap in episodes(track, "gap")] == ["unknown"]
    assert not spans(track, "trip")


@pytest.mark.parametrize(("hole_s", "context", "n_stays"), [(36_000, "stay", 1), (400_020, "unknown", 2)])
def test_a_night_is_bridged_and_a_long_hole_is_not(hole_s, context, n_stays):
    track = drawn((0, 0), (hole_s + 2400, 0), every_s=60, silent=[(1200, 1200 + hole_s)])
    assert [stay.elsewhere_s for stay in episodes(track, "stay")] == [None] * n_stays
    assert [gap.context for gap in episodes(track, "gap")] == [context]


def test_a_logger_waking_for_a_moment_makes_no_trip():
    assert not spans(drawn((0, 0), (30, 60), every_s=6), "trip")


def test_a_coarse_fix_neither_ends_a_stay_nor_moves_it():
    track = moved(drawn((0, 0), (7200, 0), every_s=300, radius_m=20), [8, 9, 10], 1400)
    track[8:11, RADIUS] = 1500
    (stay,) = episodes(track, "stay")
    assert stay.number == 25
    assert distance_m(5, 52, stay.lon, stay.lat) < 1


@pytest.mark.parametrize("rows", [[0], [0, 1], [50], [50, 51, 52], [100]])
@pytest.mark.parametrize("speed_mps", [0, 30, 250])
def test_jumps_are_judged_from_both_sides(rows, speed_mps):
    track = moved(drawn((0, 0), (1000, 1000 * speed_mps), every_s=10), rows, 50_000)
    assert jumps(track) == rows


def test_a_spike_at_a_possible_speed_is_a_jump():
    assert jumps(moved(drawn((0, 0), (3000, 4000), every_s=30), [40], 2500)) == [40]


@pytest.mark.parametrize("every_s", [1, 60, 900, 3600])
@pytest.mark.parametrize("speed_mps", [85, 270])
def test_a_return_by_train_or_plane_has_no_jumps(every_s, speed_mps):
    far_m = 7200 * speed_mps
    track = drawn((0, 0), (3600, 0), (10_800, far_m), (12_000, far_m), (19_200, 0), (22_000, 0), every_s=every_s)
    assert not jumps(track)


def test_a_lasting_teleport_is_a_gap_and_no_trip():
    track = moved(drawn((0, 0), (3000, 0), every_s=10), slice(150, None), 900_000)
    assert [gap.context for gap in episodes(track, "gap")] == ["impossible"]
    assert (len(spans(track, "stay")), spans(track, "trip")) == (2, [])


def test_jumps_are_traced_to_their_stored_vertices():
    stored = StoredTrack(np.empty((6, 4)), part_starts=np.array([0, 4]), doubted=np.array([0, 1, 5]))
    assert stored.places_in_parts(np.arange(6)).tolist() == [3, 4, 1, 3, 4, 5]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("record", "n_ends_unseen", "slack_s"),
    [
        (lambda life, seed: logger_fixes(life, seed, 5), 0, 90),
        (lambda life, seed: logger_fixes(life, seed, 6, sleeps=True), 1, 120),
        (timeline_fixes, 0, 2400),
    ],
)
def test_simulated_visits_are_found(seed, record, n_ends_unseen, slack_s):
    life = simulate_life(seed, days=7)
    visits = life.visits[n_ends_unseen : len(life.visits) - n_ends_unseen]
    track = packed(record(life, seed))
    np.testing.assert_allclose([row[1:3] for row in episodes(track, "stay")], [v[1:] for v in visits], 0, slack_s)
    assert len(episodes(track, "trip")) == len(life.visits) - 1


@given(st.lists(st.tuples(st.sampled_from([0, 1, 60, 400, 9000]), st.sampled_from([0, 40, -90, 400, -400, 30_000]),
                          st.sampled_from([np.nan, 10, 800])), max_size=60))  # fmt: skip
def test_stays_and_trips_never_overlap(steps):
    elapsed_s, north_m, radius_m = np.array(steps, float).reshape(-1, 3).T
    track = np.column_stack([north_m * 0, np.cumsum(north_m) / 111_000, radius_m, np.cumsum(elapsed_s)])
    edges = np.ravel(sorted(spans(track, "stay") + spans(track, "trip")))
    assert (np.diff(edges) >= 0).all()
    assert all(end - start >= 300 for start, end in spans(track, "stay"))


def test_bad_arguments_are_named():
    track = drawn((0, 0), (10, 0))
    with pytest.raises(ValueError, match="radius_m must be positive, got -1"):
        episodes(track, "stay", limits=[-1, *LIMITS[1:]])
    track[3, TIME] = 0
    with pytest.raises(ValueError, match="rising order"):
        episodes(track, "stay")


def test_flips_between_cell_centres_are_not_trips():
    life = simulate_life(5, 14, mode="car")
    assert len(episodes(packed(cell_records(life, 5)), "trip")) == pytest.approx(len(life.visits) - 1, rel=0.2)


def test_the_walk_up_to_a_wide_stay_belongs_to_the_trip():
    # An hour at each of two spots 90 m apart, reached on foot past the second.
    track = drawn((0, -700), (500, 0), (4100, 0), (4200, -90), (7800, -90), (8300, -790))
    [(started_s, ended_s)] = spans(track, "stay")
    assert (started_s, ended_s) == pytest.approx((500, 7800), abs=20)


def test_a_stay_is_found_wherever_the_window_before_it_began():
    # Six minutes at each of two spots 30 m apart, with the edge of the first fix's circle between them.
    track = drawn((0, 0), (60, 85), (420, 85), (440, 115), (800, 115), (900, 1000))
    assert spans(track, "stay") == [pytest.approx((60, 800), abs=25)]
