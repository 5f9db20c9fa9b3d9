"""Tower lists, call records, measurements and mappings. All values are invented."""

from datetime import UTC, datetime

import pandas as pd
import pytest

from tests.loading.files import workbook
from tests.loading.signal_files import CALLS, CALLS_MAPPING, MEASUREMENTS, OPENCELLID, OPERATOR_TOWERS
from wayfix_loaders import load_dataframe


def towers(loader, columns):
    return loader.rows(f"select {columns} from raw.cell_towers order by load_id, record_number")


def observations(loader, columns):
    return loader.rows(
        f"select {columns} from raw.cell_observations join raw.devices using (device_id)"
        " order by load_id, record_number, observed_at, is_serving desc, cell_key"
    )


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


@pytest.mark.parametrize("text", [OPENCELLID, OPENCELLID.partition("\n")[2]], ids=["header", "none"])
def test_opencellid(loader, text):
    outcome = loader.load("204.csv", text)
    assert towers(loader, "cell_key, radio, unit, lon, lat, range_m, is_estimated, last_seen_at") == [
        ("204-4-220-43981", "GSM", None, 4.3571, 52.0116, 1200, True, utc(2020, 9, 13, 12, 26, 40)),
        ("204-4-70000-40000000001", "NR", 500, 4.36, 52.02, None, False, utc(2020, 9, 13, 12, 26, 40)),
    ]
    assert outcome.rejected == {"no cell identity, or a placeholder for one": 3}


def test_operator_list_keeps_north_and_includes_its_last_day(loader):
    assert "--timezone" in loader.refusal("sites.csv", OPERATOR_TOWERS)
    loader.load("sites.csv", timezone="Europe/Amsterdam")
    assert towers(loader, "cell_key, radio, azimuth_deg, valid_from, valid_to") == [
        ("204-4-220-43981", "GSM", 0, utc(2022, 12, 31, 23), utc(2023, 6, 30, 22)),
        ("204-4-220-43981", "GSM", 120.5, utc(2023, 6, 30, 22), None),
        ("204-4-19114957", "LTE", 0, utc(2022, 12, 31, 23), None),
    ]


def test_towers_in_a_national_grid(loader):
    text = "antenna_id,x,y\nAMF1,155000,463000\n"
    assert "--crs" in loader.refusal("sites.csv", text)
    loader.load("sites.csv", crs="EPSG:28992")
    # The grid's origin is the tower of Our Lady in Amersfoort.
    assert towers(loader, "lon, lat") == [pytest.approx((5.38720, 52.15517), abs=2e-5)]


@pytest.mark.parametrize(
    ("names", "values", "key"),
    [
        ("mcc,mnc,lac,ci", "204,04,0x00DC,0xabcd", "204-4-220-43981"),
        ("mcc,mnc,lac,rnc,ci", "204,4,220,291,43981", "204-4-220-19114957"),
        ("mcc,mnc,tac,enodeb,sector", "204,4,220,74667,205", "204-4-220-19114957"),
        ("cgi", "204-04-220-43981", "204-4-220-43981"),
        ("ecgi", "204-04-19114957", "204-4-19114957"),
        ("lac,ci", "220.0,43981.0", "220-43981"),
        ("switch,site_id,sector", "Delft,17,2", "Delft/17/2"),
        ("switch,cell,sector", "Delft,17,2", "Delft/17/2"),
        ("mcc,mnc,lac,ci,sector", "204,4,220,17,2", "204-4-220-17"),
        ("tac,eci", "220,19 114 957", "220-19114957"),
        ("cell", "North Hill", "North Hill"),
    ],
)
def test_towers_and_records_spell_a_cell_alike(loader, names, values, key):
    loader.load("towers.csv", f"{names},lat,lon\n{values},52,4\n")
    loader.load("calls.csv", f"time,{names}\n2024-01-01T10:00:00Z,{values}\n")
    assert towers(loader, "cell_key") == observations(loader, "cell_key") == [(key,)]


@pytest.mark.parametrize(("cell", "cause"), [("AB0D", "hexadecimal"), ("1.91E+07", "spreadsheet"), ("1.5", "whole")])
def test_a_cell_number_that_could_be_misread_is_refused(loader, cell, cause):
    message = loader.refusal("calls.csv", f"time,lac,ci\n2024-01-01T10:00Z,220,1234\n2024-01-01T11:00Z,220,{cell}\n")
    assert "row 3" in message and cause in message


def test_a_rounded_handset_number_is_refused(loader):
    assert "rounded" in loader.refusal("calls.csv", "imei,time,ci\n3.56938E+14,2024-01-01T10:00Z,1234\n")


@pytest.mark.parametrize("names", ["area,cell", "first_lac,first_ci", "mnc,cell", "azimuth,site_id", "zone,tower"])
def test_a_position_beside_a_cell_needs_an_owner(loader, names):
    assert "could be the cell's" in loader.refusal("calls.csv", f"time,{names},lat,lon\n2024-06-15T10:00Z,6,5,52,4\n")


def test_a_masts_position_never_becomes_a_fix(loader):
    row = "2024-01-01T10:00Z,220,1234,52,4"
    assert "cell_lon" in loader.refusal("calls.csv", f"time,lac,ci,lat,lon\n{row}\n")
    text = "start_date,start_time,duration,cell,lat,lon\n2024-01-01,10:00Z,60,1234,52,4\n"
    assert "cell_lon" in loader.refusal("dated.csv", text)
    assert loader.load("mast.csv", f"time,lac,ci,cell_lat,cell_lon\n{row}\n").rows == {"cell_observations": 1}
    assert loader.load("tracker.csv", f"time,lac,ci,lat,lon,speed\n{row},3\n").rows == {"fixes": 1}


def test_an_operators_records_through_a_mapping(loader):
    outcome = loader.load("calls.csv", CALLS, mapping=CALLS_MAPPING)
    assert observations(loader, "device, observed_at, cell_key, event, record_number") == [
        ("0612345678", utc(2024, 4, 3, 21, 59), "204-4-220-43981", "MOC", 4),
        ("0612345678", utc(2024, 4, 3, 22, 1, 30), "204-4-221-4660", "MOC end", 4),
        ("0612345678", utc(2024, 4, 4, 6), None, "SMS", 5),
    ]
    assert (outcome.n_read, outcome.n_loaded, outcome.unused.total()) == (4, 2, 1)
    assert outcome.rejected == {"no readable time": 1}
    assert loader.value("select options ->> 'mapping' from raw.loads") == CALLS_MAPPING


def test_a_mapping_reads_a_workbook_alike(loader):
    loader.load("calls.csv", CALLS, mapping=CALLS_MAPPING)
    loader.load("calls.xlsx", workbook([line.split(";") for line in CALLS.splitlines()]), mapping=CALLS_MAPPING)
    rows = observations(loader, "device, observed_at, cell_key, event, record_number")
    assert len(rows) == 6 and rows[:3] == rows[3:]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"Duur"', '"Duration"', "lacks the columns 'Duration'"),
        ("event =", "evnt =", "'evnt'"),
        ("timezone =", "zone =", "unknown field `zone`"),
        ("[columns]", "[columns", "not a valid mapping"),
        ('"Europe/Amsterdam"', '"Europe/Delft"', "Europe/Delft"),
        ('["area",', '["aera",', "'aera' hexadecimal"),
    ],
)
def test_a_slip_in_a_mapping_is_named(loader, old, new, cause):
    assert cause in loader.refusal("calls.csv", CALLS, mapping=CALLS_MAPPING.replace(old, new))


def test_a_hexadecimal_column_is_never_read_as_decimal(loader):
    assert "not hexadecimal" in loader.refusal("a.csv", CALLS.replace("1234\n", "1 234\n"), mapping=CALLS_MAPPING)
    loader.load("b.csv", CALLS.replace("1234\n", "1234.0\n"), mapping=CALLS_MAPPING)
    assert observations(loader, "cell")[1] == (0x1234,)


def test_a_mapping_serves_fixes_too(loader):
    mapping = 'missing = [-999]\n[columns]\ntime = "T (UTC)"\nlat = "N"\nlon = "E"\nspeed_knots = "V"'
    loader.load("boat.csv", "T (UTC),N,E,V\n2024-01-01 10:00,52,4,36\n2024-01-01 10:01,52,4,-999.0\n", mapping=mapping)
    assert loader.fixes("at, speed_mps, flags") == [
        ("2024-01-01 10:00:00", pytest.approx(18.52), None),
        ("2024-01-01 10:01:00", None, None),
    ]


def test_a_call_that_ends_after_midnight(loader):
    text = "date,start,end,lac,first_cell,last_cell\n2024-01-01,23:59:00,00:02:00,220,11,12\n"
    loader.load("calls.csv", text, timezone="UTC")
    assert observations(loader, "observed_at, cell_key, flags") == [
        (utc(2024, 1, 1, 23, 59), "220-11", ["assumed_zone"]),
        (utc(2024, 1, 2, 0, 2), "220-12", ["assumed_area", "assumed_zone"]),
    ]


def test_measurements_bring_neighbours_and_truth(loader):
    loader.load("drive.csv", MEASUREMENTS)
    assert observations(loader, "device, cell_key, unit, is_serving, signal_dbm, timing_advance") == [
        ("drive", "204-4-220-19114957", 301, True, -95, 7),
        ("drive", None, 77, False, -105.5, None),
        ("drive", "204-4-220-19114958", 302, True, -90, 0),
    ]
    assert loader.fixes("device, is_reference, at, lon") == [("drive-truth", True, "2024-01-01 10:00:00", 4.3571)]
    assert loader.rows("select distinct subject from raw.devices join raw.subjects using (subject_id)") == [("drive",)]


def test_typed_columns(loader):
    times = pd.to_datetime(["2024-01-01T10:00Z", "2024-01-01T11:00Z"])
    load_dataframe(loader.connection, pd.DataFrame({"time": times, "tac": 220, "nci": [40000000001, None]}))
    assert observations(loader, "cell_key") == [("220-40000000001",), (None,)]


def test_telcell(loader):
    header = "id,owner,device,timestamp,cellinfo.wgs84.lon,cellinfo.wgs84.lat,cellinfo.azimuth_degrees,cell"
    loader.load("tracks.csv", f"{header}\n0,Ann,Ann_1,2023-05-01 08:00:00+02:00,4.35,52.01,240,204-16-1-2\n")
    assert observations(loader, "device, observed_at, cell_key, lon, azimuth_deg") == [
        ("Ann_1", utc(2023, 5, 1, 6), "204-16-1-2", 4.35, 240)
    ]


def test_tongji_loads_with_its_truth(loader, shared):
    loader.load_all(shared / "data/tongji")
    frame = pd.read_csv(shared / "data/tongji/measurements.csv.xz")
    n_heard = sum((frame[f"CellID_{n}"] > 0).sum() for n in range(1, 7))
    assert loader.value("select count(*) from raw.cell_observations join raw.cell_towers using (cell_key)") == n_heard
    assert loader.column("lon") == pytest.approx(frame["Longitude"].tolist(), abs=1e-9)


def test_public_samples_give_what_their_manifest_says(loader, shared):
    loader.load_all(shared / "samples/cell_towers")
    summary = (
        "select count(distinct cell_key) as n, count(*) - count(range_m) as n_0, max(range_m) from raw.cell_towers"
    )
    assert loader.row(summary) == (999, 272, 236_694)
    assert towers(loader, "radio, cell_key, lat, lon")[0] == ("UMTS", "262-2-801-86355", 52.521711, 13.28527)
    loader.load_all(shared / "samples/cdr", timezone="UTC")
    loader.load(shared / "samples/logcat/cellinfo_strings_cell.csv")
    query = "select cell_key, radio, is_serving, count(*) from raw.cell_observations group by 1, 2, 3 order by 4"
    assert loader.rows(query) == [
        ("1337", None, True, 1),
        (None, "UMTS", True, 19),
        (None, "UMTS", False, 54),
        ("13087", None, True, 249),
        ("13084", None, True, 250),
    ]
