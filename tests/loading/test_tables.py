import io
from datetime import date, datetime, time

import pandas as pd
import pytest
from openpyxl.utils.datetime import MAC_EPOCH

from tests.loading.files import CSV, CSV_FIXES, workbook, zipped
from wayfix_loaders import BadInput, LoadOptions, load_dataframe

COLUMNS = "at, lat, lon, accuracy_m"
AS_SAVED = {
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "tabs and UTF-16": CSV.replace(",", "\t").encode("utf-16"),
    "BOM and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR CR LF": CSV.replace("\n", "\r\r\n"),
    "titles and blank rows": 'Case "7, export\n\n' + CSV.replace("\n", "\n,,,\n"),
    "sep line": "sep=,\n" + CSV,
    "other names": CSV.replace("time,lat,lon,accuracy_m", "Timestamp, Latitude (°), LNG, Accuracy [m]"),
    "thousands": CSV.replace("1200", '"1,200"'),
    "hemispheres": CSV.replace("-33.8688,-70.25", "33.8688 S,70°15'W"),
    "E7 and Unix time": "ts,latE7,lonE7,acc\n1718447400,520116000,43571000,12.5\n"
    "1718461865000,-338688000,-702500000,1200",
    "two columns for the time": "Datum;Uhrzeit (UTC+2);lat;lon;acc\n15.06.2024;12:30;52,0116;4,3571;12,5\n"
    "15.06.2024;16:31:05;-33,8688;-70,25;1.200",
}


@pytest.mark.parametrize("name", AS_SAVED)
def test_a_csv_as_people_save_it(loader, name):
    assert not loader.load("fixes.txt", AS_SAVED[name]).rejected
    assert loader.fixes(COLUMNS) == CSV_FIXES


def one_fix(at, **more):
    return f'time,lat,lon,{",".join(more)}\n"{at}",52,4,{",".join(more.values())}\n'


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("2024-06-15 14:30", {"timezone": "Europe/Amsterdam"}),
        ("6/15/2024 7:30:00 AM", {"timezone": "-05:00"}),
        ("15-06-24 12:30", {"timezone": "UTC", "date_order": "dmy"}),
        ("Sat, 15 Jun 2024 12:30:00 GMT", {}),
        ("June 15th, 2024 2:30 pm CEST", {}),
        ("20240615T123000Z", {}),
        ("2024-06-15 18:00:00 +0530", {"timezone": "Asia/Tokyo"}),
        ("45458.5208333333", {"timezone": "UTC"}),
    ],
)
def test_spellings_of_one_instant(loader, written, options):
    loader.load("a.csv", one_fix(written), **options)
    assert loader.column("at") == ["2024-06-15 12:30:00"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (one_fix("2024-06-15 14:30"), "give --timezone"),
        (one_fix("03/04/2024 14:30Z"), "--date-order dmy for 2024-04-03 or --date-order mdy for 2024-03-04"),
        (one_fix("13/04/2024 14:30Z") + "04/13/2024 14:30Z,52,4", "another order"),
        (one_fix("2024-06-15 14:30 CST"), "'CST' is ambiguous"),
        (one_fix("1.71845E+12"), "lost digits"),
        (one_fix("10:30:00"), "no date"),
        (one_fix("2024-06-15T10:30Z", acc='"1,200"'), "decimals or thousands"),
        ("time,lat,lon\n2024-06-15T10:30Z,52,01,4,35", "both separator and decimal mark"),
        ('time,lat,lon\n2024-06-15T10:30Z,52,"4\n', "quote in line 2"),
        ("time,lat,lat,lon\n", "two columns called 'lat'"),
        ("time,north,east\n2024-06-15T10:30Z,52,4", "the columns time, north, east"),
        (one_fix("2024-06-15T10:30Z", device="café").encode("cp1252"), "save the file as CSV UTF-8"),
        (workbook([["date", "klokken", "lat", "lon"], *[[date(2024, 6, 15), time(9), 52, 4]] * 2]), "no time of day"),
        (workbook([["time", "lat", "lon"], ["2024-06-15T10:30Z", "=50+2", 4]]), "B2 has a formula without"),
        (zipped({"mimetype": "spreadsheet", "META-INF/manifest.xml": ""}), "save a table as XLSX or CSV"),
        ("date,time (UTC),lat,lon\n2024-06-15,37800.5,52,4", "row 2 has the time 37800.5, which could be"),
        ("", "is empty"),
    ],
    ids=range(17),
)
def test_what_cannot_be_read_safely_is_refused_with_its_cause(loader, content, cause):
    assert cause in loader.refusal("a.csv", content)


def test_clock_changes_are_never_guessed(loader):
    times = ["2024-03-31 02:30", "2024-10-27 01:30", "2024-10-27 02:30", "2024-10-27 03:30"]
    outcome = loader.load(
        "a.csv", "time,lat,lon\n" + "".join(f"{at},52,4\n" for at in times), timezone="Europe/Amsterdam"
    )
    assert loader.fixes("at, flags") == [
        (at, ["assumed_zone"]) for at in ("2024-10-26 23:30:00", "2024-10-27 02:30:00")
    ]
    assert outcome.rejected == {"a local time that a clock change skips or repeats": 2}


def test_units_datum_and_flags(loader):
    more = {"Speed (km/h)": "36", "Altitude MSL (ft)": "100", "accuracy": "wide", "mock": "TRUE", "colour": "red"}
    outcome = loader.load("a.csv", one_fix("2024-06-15T10:30Z", **more))
    assert loader.fixes("speed_mps, altitude_m, altitude_datum, accuracy_m, flags") == [
        (pytest.approx(10), pytest.approx(30.48), "sea_level", None, ["mock_location", "unreadable_value"])
    ]
    assert "Columns not read: colour." in outcome.notes


def test_a_datum_column(loader):
    loader.load("a.csv", one_fix("2024-06-15T10:30Z", altitude_m="5", altitude_datum="ellipsoid"))
    assert loader.fixes("altitude_m, altitude_datum") == [(5, "ellipsoid")]


def test_record_numbers_are_line_numbers_in_a_long_file_with_quoted_line_breaks(loader):
    rows = [f'2024-06-15T10:30:00Z,52,4,{2 * n},"{"x" * 200}\ny"\n' for n in range(1, 12_001)]
    loader.load("a.csv", "time,lat,lon,alt,remark\n" + "".join(rows))
    assert loader.value("select count(*) from raw.fixes where altitude_m = record_number") == 12_000


@pytest.mark.parametrize("epoch", [None, MAC_EPOCH])
def test_typed_cells_of_a_workbook(loader, epoch):
    rows = [[datetime.fromisoformat(at), *numbers] for at, *numbers in CSV_FIXES]
    loader.load(
        "a.xlsx", workbook([["Remarks"]], [["Fixes"], [], ["Time (UTC)", "lat", "lon", "acc"], *rows], epoch=epoch)
    )
    assert loader.fixes(COLUMNS) == CSV_FIXES


def test_a_point_marks_thousands_in_text_but_never_in_a_typed_number(loader):
    rows = [["2024-06-15T10:30Z", "52,011", "4,357", radius] for radius in ("1.234", 1.234)]
    loader.load("a.xlsx", workbook([["time", "lat", "lon", "acc"], *rows]))
    assert loader.column("accuracy_m") == [1234, 1.234]


def frame():
    fixes = pd.read_csv(io.StringIO(CSV), parse_dates=["time"])
    return fixes.assign(time=fixes["time"].dt.tz_convert("Asia/Tokyo"), device=pd.Categorical(["a", "b"]))


def test_parquet(loader):
    assert loader.load("a.bin", frame().to_parquet()).format == "fixes_parquet"
    assert loader.fixes(COLUMNS) == CSV_FIXES
    assert loader.column("device") == ["a", "b"]
    assert "damaged" in loader.refusal("b.bin", frame().to_parquet()[:-9])


def test_a_dataframe_is_loaded_once(loader):
    statuses = [load_dataframe(loader.connection, frame().set_index("time")).status for _ in range(2)]
    assert statuses == ["loaded", "already loaded"]
    assert loader.fixes(COLUMNS) == CSV_FIXES


def test_a_dataframe_without_a_zone_needs_one(loader):
    naive = frame().assign(time=lambda fixes: fixes["time"].dt.tz_localize(None))
    with pytest.raises(BadInput, match="has no zone"):
        load_dataframe(loader.connection, naive)
    load_dataframe(loader.connection, naive, LoadOptions(timezone="Asia/Tokyo"))
    assert loader.fixes(COLUMNS) == CSV_FIXES


def test_subjects(loader):
    loader.load("a.csv", "subject,group,home_lat,home_lon\nann,staff,52,4\nbob,,,\n")
    assert loader.rows(
        "select subject, subject_group, home_lon from raw.subject_details"
        " join raw.subjects using (subject_id) order by 1"
    ) == [("ann", "staff", 4), ("bob", None, None)]
    assert "wayfix unload" in loader.refusal("b.csv", "subject,group\nann,guests\n")
