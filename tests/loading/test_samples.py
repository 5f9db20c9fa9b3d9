"""Real files of other projects, against the manifest that comes with them."""

from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from tests.conftest import SHARED
from wayfix_loaders.tabular.workbook import cell_text

MANIFEST = SHARED / "samples/MANIFEST.tsv"
SAMPLES = pd.read_csv(MANIFEST, sep="\t", quoting=3).set_index("file") if MANIFEST.exists() else pd.DataFrame()

REFUSED = {
    "gpx/unicode_with_bom.gpx": "1 unused: a waypoint",
    "nmea/GPSmap-76S.log": "a sentence without a fix",
    "xlsx/type-me.xlsx": "nor a table with a known header",
    "xlsx/datetime-rounding.xlsx": "nor a table with a known header",
    "logcat/android_logcat.log": "Cells are in the radio buffer",
}
OPTIONS = {"cdr/u_test_antennas.csv": {"timezone": "UTC"}}
# From the manifest's column of details.
OTHER_ROWS = {
    "google_semantic/semantic_history.json": {"provider_trips": 3},
    "google_semantic/semantic_history_with_bom.json": {"provider_trips": 1},
    "google_semantic/placeVisit_timestampMs.json": {"provider_visits": 1},
    "google_android/timeline_from_android_randomized.json": {"provider_visits": 7, "provider_trips": 5},
    "google_android/timeline_new_format.json": {"provider_visits": 1, "provider_trips": 1},
    "google_android/kgeo_test-data.json": {"provider_visits": 2},
    "google_ios/timeline_from_ios_randomized.json": {"provider_visits": 26, "provider_trips": 24},
    "google_ios/location-history.json": {"provider_visits": 1},
    "google_settings/device_settings.json": {"device_settings": 1},
    "kml/timespan.kml": {"provider_visits": 1},
    "cell_towers/cell_towers.csv.gz": {"cell_towers": 999},
    "cdr/towers.csv": {"cell_towers": 11},
    "cdr/u_test_antennas.csv": {"cell_observations": 500},
    "logcat/cellinfo_strings_cell.csv": {"cell_observations": 73},
}
FLAGGED = {
    "gpx/Mojstrovka.gpx": {"implausible_time": 184},
    "google_android/kgeo_test-data.json": {"outside_segment": 2},
    "nmea/backfilldate2.nmea": {"inferred_date": 240},
}


@pytest.mark.parametrize("name", SAMPLES.index)
def test_sample_gives_what_the_manifest_expects(loader, shared, name):
    path, expected = shared / "samples" / name, SAMPLES.loc[name]
    if name in REFUSED:
        assert expected.expected_fixes == 0
        assert REFUSED[name] in loader.refusal(path)
        return
    outcome = loader.load(path, **OPTIONS.get(name, {}))
    fixes = loader.fixes()
    assert len(fixes) == expected.expected_fixes
    for table, count in OTHER_ROWS.get(name, {}).items():
        assert loader.value(f"select count(*) from raw.{table}") == count
    assert FLAGGED.get(name, {}).items() <= outcome.flagged.items()
    if fixes:
        first = fixes[0]
        assert abs(first.fixed_at - datetime.fromisoformat(expected.first_time_utc)).total_seconds() < 0.001
        assert (first.lat, first.lon) == pytest.approx((expected.first_lat, expected.first_lon), abs=6e-8)
    if "; last 2" in str(expected.details) or "; last 1" in str(expected.details):
        assert fixes[-1].fixed_at == datetime.fromisoformat(expected.details.rpartition(" ")[2])


def test_every_sample_is_in_the_manifest(shared):
    folder = shared / "samples"
    assert {str(path.relative_to(folder)) for path in folder.glob("*/*")} == set(SAMPLES.index)


def test_week_rollover_is_corrected_on_request_only(loader, shared):
    loader.load(shared / "samples/nmea/april6_2019.log", week_rollovers=1)
    assert loader.fixes("at, flags")[-1] == ("2019-04-07 00:02:31.42", ["week_rollover"])


def test_excel_times_are_rounded(shared):
    sheet = openpyxl.load_workbook(shared / "samples/xlsx/datetime-rounding.xlsx").active
    assert "2016-04-28 11:30:00" in {cell_text(cell) for row in sheet.values for cell in row}
