from datetime import date, time

import pytest

from tests.loading.files import workbook

ENTRIES = """
    select device, to_char(started_at, 'MM-DD HH24:MI'), to_char(ended_at, 'MM-DD HH24:MI') as till,
        configuration, transport
    from raw.logbook_entries order by started_at, device
"""
EXPECTED = [
    ("phone1", "06-15 10:00", "06-15 11:30", "2G", "bike"),
    ("phone2", "06-15 10:00", "06-15 11:30", "Wi-Fi", "bike"),
    ("phone1", "06-15 23:30", "06-16 00:15", "Wi-Fi", "bike"),
]
LONG = """experiment,device,start,end,configuration,transport,traffic,lat,lon
e1,phone1,2024-06-15T10:00Z,2024-06-15T11:30Z,2G,Bike,None,52.5,4.5
e1,phone2,2024-06-15T10:00Z,2024-06-15T11:30Z,Wi-Fi,bike.,none,52.5,4.5
e2,phone1,2024-06-15T23:30Z,2024-06-16T00:15Z,WIFI,bike,n/a,,
"""


def test_long(loader):
    loader.load("logbook.csv", LONG)
    assert loader.rows(ENTRIES) == EXPECTED
    assert loader.rows("select traffic, lon, lat from raw.logbook_entries order by record_number") == (
        [("none", 4.5, 52.5)] * 2 + [(None, None, None)]
    )


def test_wide_with_a_title_merged_cells_and_a_night_row(loader):
    rows = [
        ["Logbook"],
        ["Date", "Start (UTC)", "End", "phone1", "phone2", "Transport", "Notes"],
        [date(2024, 6, 15), time(10), time(11, 30), "2G", "Wi-Fi", "bike", "windy"],
        [None, "23.30", "0:15", "wifi", "off", "bike"],
        ["Checked afterwards"],
    ]
    outcome = loader.load("logbook.xlsx", workbook(rows, merged=["A3:A4"]))
    assert loader.rows(ENTRIES) == EXPECTED
    assert (outcome.n_read, outcome.n_loaded, outcome.flagged) == (3, 2, {"ends_next_day": 1})


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("15T23:30", "15T11:29", "row 2 and row 4 overlap for device 'phone1'"),
        ("16T00:15", "15T00:15", "row 4 has an end that is not after its start"),
        ("2024-06-16T00:15Z", "later", "row 4 has no readable time"),
        ("n/a,,", "n/a,52,", "row 4 has no readable coordinates"),
        ("e2,phone1", "e2,", "row 4 names no device"),
        ("Z,", ",", "give --timezone"),
    ],
)
def test_one_bad_row_refuses_the_logbook(loader, old, new, cause):
    assert cause in loader.refusal("logbook.csv", LONG.replace(old, new))


def test_a_row_with_surplus_cells_refuses_the_logbook(loader):
    assert "row 4" in loader.refusal("logbook.csv", LONG.replace("n/a,,", "n/a,52,5,4,5"))


def test_intervals_are_half_open_and_a_second_logbook_may_not_overlap(loader):
    first = loader.load("a.csv", LONG.replace("15T23:30", "15T11:30"))
    assert f"run `wayfix unload {first.load_id}` first" in loader.refusal("b.csv", LONG)


def test_names_that_look_the_same_are_the_same(loader):
    loader.load("Zoe\u0308 phone.csv", "time,lat,lon\n2024-06-15T10:30Z,52,4")
    outcome = loader.load("a.csv", "device,start,end\nZoë\xa0phone,2024-06-15T10:00Z,2024-06-15T11:00Z")
    assert outcome.notes == []
    assert loader.value("select device from raw.logbook_entries join raw.devices using (device)") == "Zoë phone"
