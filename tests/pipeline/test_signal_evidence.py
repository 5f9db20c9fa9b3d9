"""Cells placed by tower lists, and the other kinds of evidence by subject and device."""

import json
from datetime import timedelta

import pytest

from tests.loading.files import month, record, records
from tests.loading.signal_files import GEOLIFE_LABELS, IP_RANGES, MEASUREMENTS, OPENCELLID, OPERATOR_TOWERS, SCANS

VIEWS = "cell_observations wifi_observations activity_records mode_labels provider_visits provider_trips"
MORE_TOWERS = """\
radio,mcc,mnc,area,cell,lon,lat
UMTS,204,8,5,65553,5.1,52
UMTS,204,8,5,65554,5.2,52
UMTS,204,8,5,131090,5.3,52
GSM,204,8,6,99,5.4,52
UMTS,204,8,6,99,5.5,52
GSM,204,16,6,99,5.6,52
GSM,204,16,7,100,5.7,52
"""
# Time, radio, mcc, mnc, area and cell; then longitude, azimuth, kind of match and rival positions.
CALLS = {
    "2023-06-30T23:59Z,,204,4,220,43981": (4.3571, 0, "identity", 2),
    "2023-07-01T00:00Z,,204,4,220,43981": (4.3671, 120.5, "identity", 2),
    "2020-09-15T12:26:40Z,,204,4,220,43981": (4.3571, None, "identity", 1),
    "2023-08-01T00:00Z,,204,4,220,19114957": (4.3771, 0, "without_area", 1),
    "2022-08-01T00:00Z,,204,4,220,19114957": (None, None, None, None),
    "2023-08-02T00:00Z,,204,8,5,17": (5.1, None, "short_umts_id", 1),
    "2023-08-03T00:00Z,GSM,204,8,5,17": (None, None, None, None),
    "2023-08-04T00:00Z,,204,8,5,18": (None, None, None, None),
    "2023-08-05T00:00Z,UMTS,204,8,6,99": (5.5, None, "identity", 1),
    "2023-08-06T00:00Z,,,,6,99": (None, None, None, None),
    "2023-08-07T00:00Z,,,,7,100": (5.7, None, "without_network", 1),
    "2023-08-08T00:00Z,,204,8,7,100": (None, None, None, None),
    "2023-08-09T00:00Z,,204,4,220,65535": (None, None, None, None),
}


@pytest.fixture(scope="module")
def case(new_case):
    calls = ["time,radio,mcc,mnc,area,cell", *CALLS]
    activity = [{"timestamp": "2022-05-01T10:00:00Z", "activity": [{"type": "STILL", "confidence": 90}]}]
    duration = {"startTimestamp": "2022-05-01T10:00:00Z", "endTimestamp": "2022-05-01T11:00:00Z"}
    of_the_phone = {
        "calls.csv": "\n".join(calls),
        "again.csv": "\n".join(calls[:3]),
        "scans.csv": SCANS,
        "labels.txt": GEOLIFE_LABELS,
        "Records.json": records(record(activity=activity)),
        "visits.json": month(5),
        "trips.json": json.dumps({"timelineObjects": [{"activitySegment": {"duration": duration}}]}),
    }
    others = {
        "a.csv": OPENCELLID,
        "b.csv": OPERATOR_TOWERS,
        "c.csv": MORE_TOWERS,
        "d.csv": MEASUREMENTS,
        "e": IP_RANGES,
    }
    with new_case() as case:
        case.run("load", *map(case.write, of_the_phone, of_the_phone.values()), "--device", "phone", "--subject", "Ann")
        case.run("load", *map(case.write, others, others.values()), "--timezone", "UTC")
        case.run("build", "--all-tests", "--select", *(f"+{view}" for view in VIEWS.split()))
        yield case


def test_each_call_gets_the_one_tower_of_its_time(case):
    query = "select cell_lon, azimuth_deg, tower_match, n_tower_positions from analytics.cell_observations"
    assert case.rows(f"{query} where device = 'phone' order by record_number") == list(CALLS.values())


def test_an_estimate_shows_its_age(case):
    query = "select is_estimated, tower_age from analytics.cell_observations where observed_at < '2021-01-01Z'"
    assert case.row(query) == (True, timedelta(2))


def test_overlapping_files_give_one_row_with_both_origins(case):
    query = "select load_ids from analytics.cell_observations where device = 'phone' order by record_number limit 3"
    assert case.rows(query) == [([1, 2],), ([1, 2],), ([1],)]


@pytest.mark.parametrize("view", VIEWS.split())
def test_evidence_is_found_by_subject_and_device(case, view):
    assert case.rows(f"select distinct subject from analytics.{view} where device = 'phone'") == [("Ann",)]
