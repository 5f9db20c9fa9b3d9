import numpy as np
import pytest
from pyproj import Transformer
from pytest import approx
from scipy import stats

from tests.toolbox.planes import GEOD, Plane

LIGHT_MPS = 299_792_458
STATIONS_M = np.array([(-900, 100), (700, 800), (500, -1100), (-200, 1500)])


def position(db, function, *arguments, options=""):
    return db.row(f"select * from wayfix.{function}({', '.join(['%s'] * len(arguments))}{options})", *arguments)


def measured(method, lons, lats, lon, lat):
    bearings, _, ranges = GEOD.inv(lons, lats, [lon] * len(lons), [lat] * len(lons))
    arrivals = (np.array(ranges) / LIGHT_MPS + 0.002).tolist()
    return {"trilaterate": ranges, "multilaterate": arrivals, "triangulate": bearings}[method]


@pytest.mark.parametrize("method", ["trilaterate", "multilaterate", "triangulate"])
@pytest.mark.parametrize(("scale", "tolerance_m"), [(0.5, 0.01), (100, 1)])
def test_exact_geodesic_measurements_give_the_position(db, plane, method, scale, tolerance_m):
    stations, truth_m = plane.degrees(scale * STATIONS_M), scale * np.array([130, -70])
    found = position(db, method, *stations, measured(method, *stations, *plane.degrees(truth_m)))
    assert plane.metres(found.lon, found.lat) == approx(truth_m, abs=tolerance_m)


@pytest.mark.parametrize(("method", "sigma"), [("trilaterate", 10), ("multilaterate", 1e-7), ("triangulate", 5)])
def test_radii_hold_the_truth_about_68_times_in_100(db, method, sigma):
    plane, random = Plane(), np.random.default_rng(0)
    stations = plane.degrees(STATIONS_M)
    exact = measured(method, *stations, *plane.origin)
    found = [position(db, method, *stations, random.normal(exact, sigma).tolist()) for _ in range(200)]
    # A poor fit widens the radius and a good one does not narrow it, which adds a few points.
    assert 0.62 < np.mean([np.hypot(*plane.metres(each.lon, each.lat)) < each.radius_m for each in found]) < 0.83


@pytest.mark.parametrize(
    ("method", "stations_m", "measurements", "reason"),
    [
        ("trilaterate", [(0, 0), (600, 0)], [500, 500], "too_few_stations"),
        ("trilaterate", [(0, 0), (0, 0), (600, 0)], [500, 500, 500], "too_few_stations"),
        ("trilaterate", [(0, 0), (600, 0), (0, 800)], [500.0, None, 500.0], "too_few_stations"),
        ("trilaterate", [(0, 0), (300, 0), (600, 0)], [500, 400, 500], "two_solutions"),
        ("trilaterate", [(0, 0), (600, 0), (0, 800)], [10, 10, 10], "inconsistent_measurements"),
        ("trilaterate", [(0, 0), (3e6, 0), (0, 3e6)], [10, 10, 10], "transmitters_too_far_apart"),
        ("multilaterate", [(0, 0), (600, 0), (0, 800)], [0.0, 1e-4, 0.0], "inconsistent_measurements"),
        ("triangulate", [(0, 0), (600, 0)], [270, 90], "inconsistent_measurements"),
        ("triangulate", [(0, 0), (0, 600)], [0, 0], "weak_geometry"),
        ("triangulate", [(0, 0), (0, 600)], [90, 90], "weak_geometry"),
    ],
)
def test_impossible_geometry_gives_a_reason(db, method, stations_m, measurements, reason):
    assert position(db, method, *Plane().degrees(stations_m), measurements) == (None, None, None, reason)


@pytest.mark.parametrize("arrays", ["null, null, null", "'{}', '{}', '{}'", "'{5}', '{null}', '{1}'"])
def test_no_stations_give_a_reason(db, arrays):
    for method in ("trilaterate", "multilaterate", "triangulate"):
        assert db.row(f"select * from wayfix.{method}({arrays})") == (None, None, None, "too_few_stations")
    for method in ("proximity_position", "centroid_position"):
        assert db.row(f"select * from wayfix.{method}({arrays})") == (None, None, None, "no_known_transmitter")
    satellites = db.row(f"select lon, reason from wayfix.pseudorange_position({arrays}, {arrays.split(', ')[0]})")
    assert satellites == (None, "too_few_stations")
    dilution = db.row(f"select gdop, reason from wayfix.dilution_of_precision({arrays.rpartition(',')[0]})")
    assert dilution == (None, "too_few_stations")


def test_a_sector_matches_points_scattered_over_it(db, plane):
    east, north = np.random.default_rng(0).uniform(-2000, 2000, (2, 400_000))
    ranges_m, azimuths = np.hypot(east, north), np.degrees(np.arctan2(east, north))
    for options, is_inside in [
        ("", ranges_m < 2000),
        (", 80, beamwidth_deg => 60", (ranges_m < 2000) & (abs(azimuths - 80) < 30)),
        (", 80, 2, 'gsm'", (abs(ranges_m - 1107) < 553.5) & (abs(azimuths - 80) < 60)),
        (", null, 10, 'LTE'", abs(ranges_m - 781) < 78.1),
    ]:
        found = position(db, "cell_position", *plane.origin, options=options)
        points = np.column_stack([east, north])[is_inside]
        assert plane.metres(found.lon, found.lat) == approx(points.mean(axis=0), abs=12)
        assert found.radius_m == approx(np.quantile(np.hypot(*(points - points.mean(axis=0)).T), 0.68), rel=0.02)


def test_a_cell_that_cannot_be_placed_says_why(db):
    assert db.row("select * from wayfix.cell_position(null, 52)") == (None, None, None, "no_known_transmitter")
    assert db.value("select reason from wayfix.cell_position(5, 52, 0, 64, 'GSM')") == "impossible_timing_advance"


def test_proximity_and_centroid(db, plane):
    transmitters = plane.degrees([(-55, 0), (55, 0), (90_000, 0)])
    nearest = position(db, "proximity_position", *transmitters, [-80, -50, None])
    assert plane.metres(nearest.lon, nearest.lat) == approx([55, 0], abs=1e-3)
    # 30 dB is a tenfold distance at exponent 3. The third has moved house.
    centroid = position(db, "centroid_position", *transmitters, [-80, -50, -40])
    assert plane.metres(centroid.lon, centroid.lat) == approx([45, 0], abs=1e-3)
    alone = position(db, "centroid_position", *plane.degrees([(55, 0)]))
    assert alone[:3] == approx(nearest[:3]) and alone.radius_m == approx(100 * 0.68**0.5)
    assert position(db, "centroid_position", *plane.degrees([(0, 0), (9000, 0)])).reason == "transmitters_too_far_apart"


def test_an_address_takes_the_narrowest_range(case):
    table = "network,lon,lat,accuracy_m,place\n8.0.0.0/8,1,2,90000,wide\n8.8.8.0/24,3,4,500,narrow\n2a00::/16,5,6,,six"
    case.run("load", case.write("ranges.csv", table))
    for address, expected in {
        "8.8.8.8": (3, 500, None),
        "::ffff:8.8.8.8": (3, 500, None),
        "8.1.1.1": (1, 90000, None),
        "2a00::1": (5, None, None),
        "9.9.9.9": (None, None, "unlisted_address"),
        "10.1.1.1": (None, None, "private_address"),
        None: (None, None, "missing_measurement"),
    }.items():
        assert case.row("select lon, radius_m, reason from wayfix.ip_position(%s)", address) == expected


def test_path_loss_matches_scipy(db):
    random = np.random.default_rng(0)
    distances = random.uniform(5, 900, 60)
    rssi = random.normal(-35 - 28 * np.log10(distances), 5)
    line = stats.linregress(-10 * np.log10(distances), rssi)
    scatter = np.std(rssi - line.intercept + 10 * line.slope * np.log10(distances), ddof=2)
    fitted = position(db, "fit_path_loss", [*distances.tolist(), 0.0, 5.0], [*rssi.tolist(), -1.0, None])
    assert fitted == approx((line.intercept, line.slope, scatter, line.stderr, 60))
    assert position(db, "predict_range", -80, -40, 2, 20) == approx((100, 10, 1000))
    assert position(db, "predict_range", None, -40, 2) == (None, None, None)
    for arrays in ("null, null", "'{}', '{}'", "'{5}', '{-50}'", "'{5, 5}', '{-50, -60}'"):
        assert db.value(f"select exponent from wayfix.fit_path_loss({arrays})") is None


def test_pseudoranges_give_position_height_and_clock(db, plane):
    to_cartesian = Transformer.from_crs(4979, 4978, always_xy=True).transform
    receiver = np.array(to_cartesian(*plane.origin, 350))
    below = plane.degrees([(0, 0), (5e6, 0), (-4e6, 3e6), (-2e6, -5e6), (1e6, 6e6), (3e6, -3e6)])
    satellites = np.array(to_cartesian(*below, [20.2e6] * 6))
    ranges = np.linalg.norm(satellites.T - receiver, axis=1) - 3e-4 * LIGHT_MPS
    found = position(db, "pseudorange_position", *satellites.tolist(), ranges.tolist())
    assert (*plane.metres(found.lon, found.lat), found.altitude_m) == approx((0, 0, 350), abs=1e-3)
    assert found.clock_offset_s == approx(-3e-4, abs=1e-11)
    ranges[2] += 900
    assert (
        position(db, "pseudorange_position", *satellites.tolist(), ranges.tolist()).reason
        == "inconsistent_measurements"
    )


def test_dilution_of_the_zenith_and_three_on_the_horizon(db):
    found = position(db, "dilution_of_precision", [0, 10, 130, 250], [90, 0, 0, 0])
    assert found[:5] == approx(np.sqrt([4 / 3, 4 / 3, 8 / 3, 1 / 3, 3]))
    assert position(db, "dilution_of_precision", [0, 90, 180, 270], [30] * 4).reason == "weak_geometry"


def test_dead_reckoning_follows_the_geodesic(db, plane):
    found = position(db, "dead_reckon", *plane.origin, 70, 250, 3600)
    assert found[:2] == approx(GEOD.fwd(*plane.origin, 70, 900_000)[:2], abs=1e-7)
    # 100 m along and across: a circular Gaussian.
    even = position(db, "dead_reckon", *plane.origin, 70, 10, 100, 0, np.degrees(0.1).item())
    assert even.radius_m == approx(stats.rayleigh(scale=100).ppf(0.68))
    assert position(db, "dead_reckon", *plane.origin, 70, 0, 100, 7)[:3] == approx((*plane.origin, 7))
    assert position(db, "dead_reckon", 5, 52, None, 1, 1) == (None, None, None, "missing_measurement")


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("trilaterate('{1, 2}', '{1}', '{1}')", "lons has 2"),
        ("trilaterate('{1}', '{91}', '{1}')", "latitude"),
        ("trilaterate('{1}', '{1}', '{-1}')", "ranges_m"),
        ("multilaterate('{1}', '{1}', '{1.7e9}')", "nanoseconds"),
        ("triangulate('{1}', '{1}', '{1}', 0)", "sigma_deg"),
        ("centroid_position('{{1}}', '{{1}}', '{{1}}')", "one dimension"),
        ("centroid_position(array_fill(5, '{100000}'), array_fill(52, '{100000}'))", "1,000, not 100000"),
        ("cell_position(52, 120)", "latitude"),
        ("cell_position(5, 52, range_m => -1)", "range_m"),
        ("dead_reckon(5, 52, 0, -1, 1)", "speed_mps"),
        ("dilution_of_precision('{0}', '{120}')", "elevations_deg"),
        ("predict_range(-50, -40, 0)", "exponent"),
        ("fit_path_loss('{1, 2}', '{1}')", "rssi_dbm"),
    ],
)
def test_a_bad_argument_is_named(refusal, call, named):
    assert named in refusal(f"select wayfix.{call}")
