"""Fingerprint tables, scans, access points and IP ranges."""

import ipaddress
from datetime import UTC, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.loading.signal_files import FINGERPRINTS, IP_RANGES, SCANS, WIGLE
from wayfix_loaders.formats.ip_ranges import _blocks

SCAN = "dense_rank() over (order by scan_id)"


def test_a_column_per_transmitter(loader):
    outcome = loader.load("survey.csv", FINGERPRINTS)
    query = f"select {SCAN}, transmitter, rssi_dbm, lon, floor, building from raw.survey_signals order by 1, 3 desc"
    assert loader.rows(query) == [
        (1, "aa:bb:cc:00:11:22", -61, 4.3571, 0, "Library"),
        (1, "WAP003", -80.5, 4.3571, 0, "Library"),
        (2, "WAP002", -70, 4.3573, -1, "Hall"),
    ]
    assert (outcome.n_loaded, outcome.unused.total()) == (2, 1)


def test_an_unreadable_strength_is_not_taken_for_silence(loader):
    assert "row 2: the strength of WAP003" in loader.refusal("survey.csv", FINGERPRINTS.replace("-80.5", "(80.5)"))


def test_a_weak_filler_is_not_a_signal(loader):
    outcome = loader.load("survey.csv", "AP1,AP2,AP3,lon,lat\n" + "-110,-60,-110,4,52\n" * 10)
    assert loader.rows("select distinct transmitter from raw.survey_signals") == [("AP2",)]
    assert "-110 dBm" in outcome.notes[0]


def test_metres_are_not_taken_for_degrees(loader):
    assert "--crs" in loader.refusal("room.csv", "AP1,AP2,AP3,x,y\n-50,-60,-70,3.5,12\n")
    assert "--crs" in loader.refusal("campus.csv", "AP1,AP2,AP3,lon,lat\n-50,-60,-70,-7541,4864920\n")


def test_scans_without_a_position_are_a_devices(loader):
    outcome = loader.load("scans.csv", SCANS)
    query = f"select {SCAN}, transmitter, rssi_dbm, frequency_mhz from raw.wifi_observations order by record_number"
    assert loader.rows(query) == [
        (1, "aa:bb:cc:00:11:22", -61, 2437),
        (2, "aa:bb:cc:00:11:22", -63, 2437),
        (1, "aa:bb:cc:00:11:23", -75, 5180),
    ]
    assert (outcome.devices, outcome.rejected) == (["phone"], {"no strength in dBm": 1})


def test_a_row_per_transmitter(loader):
    loader.load("fm.csv", "scan_id,transmitter,rssi_dbm,lon,lat\n7,FM 98.9,-50,4,52\n8,FM 98.9,-55,4,52\n7,b,-60,4,52")
    query = f"select {SCAN}, transmitter from raw.survey_signals order by record_number"
    assert loader.rows(query) == [(1, "FM 98.9"), (2, "FM 98.9"), (1, "b")]


def test_a_trackers_fixes_stay_fixes(loader):
    text = "time,lat,lon,mac,rssi,network\n2024-01-01T10:00Z,52,4,aa:bb:cc:00:11:22,-60,LTE\n"
    assert loader.load("tracker.csv", text).rows == {"fixes": 1}


def test_wigle(loader):
    outcome = loader.load("WigleWifi.csv", WIGLE.encode().replace(b"indoors", b"\xff"))
    query = "select transmitter, ssid, lat, accuracy_m, rssi_dbm, frequency_mhz from raw.access_points order by 1"
    assert loader.rows(query) == [
        ("aa:bb:cc:00:11:22", "Café, upstairs", 52.0116, 4.5, -61, 2462),
        ("aa:bb:cc:00:11:23", None, 52.0117, 4.5, -80, None),
    ]
    first = loader.row("select observed_at, flags from raw.access_points where record_number = 3")
    assert first == (datetime(2024, 1, 1, 10, tzinfo=UTC), ["assumed_zone", "observer_position"])
    assert (outcome.rejected.total(), outcome.unused.total()) == (1, 1)


def test_uji_keeps_its_own_coordinates(loader, shared):
    loader.load(path := shared / "data/uji/validationData.csv.xz")
    frame = pd.read_csv(path)
    heard = frame.filter(like="WAP").to_numpy()
    heard = heard[heard != 100]
    assert loader.row("select count(*), sum(rssi_dbm) from raw.survey_signals") == (len(heard), heard.sum())
    northings = loader.rows(
        "select distinct scan_id, st_y(st_transform(st_point(lon, lat, 4326), 3857)) from raw.survey_signals order by 1"
    )
    assert [y for _, y in northings] == pytest.approx(frame["LATITUDE"].tolist(), abs=1e-3)


def ranges(loader):
    return loader.rows("select network::text, lat, accuracy_m, place from raw.ip_ranges order by network")


def test_geolite_radii_are_kilometres(loader):
    outcome = loader.load("blocks.csv", IP_RANGES)
    assert ranges(loader) == [("192.0.2.0/24", 52.0116, 20_000, None), ("2001:db8::/32", -33.87, 100_000, None)]
    assert (outcome.rejected.total(), outcome.unused.total()) == (1, 1)


@pytest.mark.parametrize(
    "row",
    [
        '192.0.2.0,192.0.2.191,EU,NL,"South Holland",Delft,52.0116,4.3571',
        '"3221225984","3221226175","NL","Netherlands","Zuid-Holland","Delft","52.0116","4.3571","2611","+01:00"',
        '"281473902969344","281473902969535","NL","Netherlands","Zuid-Holland","Delft","52.0116","4.3571"',
    ],
)
def test_ranges_without_a_header(loader, row):
    assert loader.load("ranges.csv", row + "\n").n_loaded == 1
    assert ranges(loader) == [("192.0.2.0/25", 52.0116, None, "Delft"), ("192.0.2.128/26", 52.0116, None, "Delft")]


@given(st.integers(0, 2**32 - 1000), st.integers(0, 999))
def test_blocks_cover_exactly_the_range(first, more):
    blocks = _blocks(None, str(first), str(first + more))
    covered = [int(address) for block in blocks for address in ipaddress.ip_network(block)]
    assert covered == list(range(first, first + more + 1))
