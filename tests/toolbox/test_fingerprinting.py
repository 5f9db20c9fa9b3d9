import json

import numpy as np
import pytest
from pytest import approx

from benchmarks import fingerprint_surveys
from tests.toolbox.planes import Plane

METHODS = ["knn", "weighted_knn", "gaussian", "histogram", "blend", "sequence"]
START = np.datetime64("2024-05-01T10:00:00")


def instants(seconds):
    return [f"{START + np.timedelta64(int(second), 's')}Z" for second in seconds]


def radio_map(db, plane, scans, points_m, buildings=None, floors=None, seconds=None):
    return db.value(
        "select wayfix.fit_radio_map(%s::jsonb[], %s, %s, %s, %s::integer[], %s::timestamptz[])::text",
        [json.dumps(scan) for scan in scans],
        *plane.degrees(points_m),
        buildings,
        floors,
        seconds and instants(seconds),
    )


def predicted(db, fitted, scans, method, k=None, held_out=None):
    return db.rows(
        "select * from wayfix.predict_fingerprints(%s, %s::jsonb[], %s, %s, %s::timestamptz[], %s)",
        fitted, [json.dumps(scan) for scan in scans], method, k, instants(range(len(scans))), held_out,
    )  # fmt: skip


def errors_m(plane, found, truths_m):
    return np.array(
        [np.hypot(*plane.metres(row.lon, row.lat) - truth) for row, truth in zip(found, truths_m, strict=True)]
    )


def heard(points_m, random, offset_db=0):
    transmitters = np.random.default_rng(1).uniform(-60, 60, (14, 2))
    distances = np.linalg.norm(np.array(points_m)[:, None] - transmitters, axis=2) + 3
    strengths = random.normal(-35 + offset_db - 30 * np.log10(distances), 3)
    return [{f"beacon {i}": dbm for i, dbm in enumerate(row) if dbm > -92} for row in strengths.tolist()]


def test_every_method_locates_another_phone_in_a_simulated_hall(db, plane):
    random = np.random.default_rng(0)
    grid = [(east, north) for east in range(-50, 51, 10) for north in range(-50, 51, 10)] * 4
    fitted, walk = radio_map(db, plane, heard(grid, random), grid), np.linspace((-40, -30), (40, 35), 60)
    scans = heard(walk, random, offset_db=-4)
    means = {method: errors_m(plane, predicted(db, fitted, scans, method), walk).mean() for method in METHODS}
    assert max(means.values()) < 13  # guessing the middle gives 26
    assert means["sequence"] < means["blend"]


def test_knn_is_the_mean_of_the_nearest_and_votes_on_the_floor(db, plane):
    scans = [{"a": -50, "b": -70}, {"a": -54, "b": -66}, {"a": -56, "b": -64}, {"a": -90, "b": -40}]
    fitted = radio_map(db, plane, scans, [(0, 0), (30, 0), (0, 60), (500, 0)], ["A", "B", "B", "A"], [1, 2, 2, 1])
    for k, point_m, storey in [(1, (0, 0), ("A", 1)), (3, (10, 20), ("B", 2))]:
        (found,) = predicted(db, fitted, [{"a": -50, "b": -70}], "knn", k)
        assert plane.metres(found.lon, found.lat) == approx(point_m, abs=1e-3)
        assert (found.building, found.floor) == storey
    (weighted,) = predicted(db, fitted, [{"a": -50, "b": -70}], "weighted_knn", 3)
    assert (weighted.building, weighted.floor) == ("A", 1)


def test_a_histogram_knows_that_a_mean_was_never_heard(db):
    # A door opens and shuts at the first spot. The second is a steady 14 dB off.
    plane = Plane()
    scans = [{"a": -30}, {"a": -90}] * 5 + [{"a": -46}] * 10
    fitted = radio_map(db, plane, scans, [(0, 0)] * 10 + [(100, 0)] * 10, ["door"] * 10 + ["steady"] * 10)
    assert predicted(db, fitted, [{"a": -62}], "gaussian")[0].building == "door"
    assert predicted(db, fitted, [{"a": -62}], "histogram")[0].building == "steady"


@pytest.mark.parametrize("method", METHODS)
def test_scans_that_cannot_be_located_say_why(db, method):
    plane = Plane()
    fitted = radio_map(db, plane, [{"a": -50, "gone": 100}], [(7, 8)], seconds=[0])
    found = predicted(db, fitted, [{"a": -70}, {"gone": -50}, {}, None, {"a": None}], method)
    assert plane.metres(found[0].lon, found[0].lat) == approx([7, 8], abs=1e-3)
    assert [(row.scan_number, row.reason) for row in found[1:]] == [(n, "no_known_transmitter") for n in range(2, 6)]
    held_out = predicted(db, fitted, [{"a": -50}] * 3, method, held_out="1 s")
    assert [row.reason for row in held_out] == ["surveyed_only_then", "surveyed_only_then", None]
    assert predicted(db, None, [{"a": -50}], method)[0].reason == "no_radio_map"
    assert predicted(db, fitted, [], method) == []
    train = radio_map(db, plane, [{"a": -50}] * 2, [(0, 0), (90_000, 0)])
    assert predicted(db, train, [{"a": -50}], method)[0].reason == "transmitters_too_far_apart"


def test_nothing_surveyed_is_no_map(db):
    for arrays in ("null, null, null", "'{}', '{}', '{}'", "array['{}'::jsonb], '{5}', '{52}'"):
        assert db.value(f"select wayfix.fit_radio_map({arrays})") is None


def test_bad_arguments_are_named(refusal):
    scans = "array['{\"a\": -50}'::jsonb]"
    assert "fit_radio_map" in refusal(f"select wayfix.predict_fingerprints('[1]', {scans})")
    assert "method" in refusal(f"select wayfix.predict_fingerprints(null, {scans}, 'best')")
    assert "times" in refusal(f"select wayfix.predict_fingerprints(null, {scans}, 'sequence')")
    assert "dBm" in refusal("select wayfix.fit_radio_map(array['[1]'::jsonb], '{5}', '{52}')")


def test_uji_validation_is_located_within_6_5_units(db, shared):
    found = fingerprint_surveys.located(db.connection, fingerprint_surveys.uji(shared / "data/uji"), ("blend",))[
        "blend"
    ]
    assert found.projected_error.count() == 1111
    assert found.projected_error.mean() <= 6.5  # plain weighted 5-NN gives 8.9
    assert found.is_on_floor.mean() > 0.94


def test_tongji_trajectories_are_located_within_80_m(db, shared):
    scans = fingerprint_surveys.tongji(shared / "data/tongji")
    assert fingerprint_surveys.located(db.connection, scans, ("sequence",))["sequence"].error_m.median() < 80
