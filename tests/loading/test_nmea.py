from datetime import date

import pytest

from tests.loading.files import gga, nmea, rmc


def test_an_epoch_is_one_fix_with_the_finest_position(loader):
    gst = "GPGST,103000.00,1,1,1,0,2.0,2.0,3.0"
    outcome = loader.load("a.log", nmea(rmc("103000"), "GPGSV,1,1,00", gga("103000.00"), gst))
    (fix,) = loader.fixes()
    assert (fix.at, fix.altitude_m, fix.altitude_datum, fix.satellites, fix.hdop, fix.heading_deg, fix.flags) == (
        ("2024-06-15 10:30:00", 5.4, "sea_level", 9, 0.9, 84.4, None)
    )
    assert (fix.lat, fix.lon) == pytest.approx((52.011605, -4.357105), abs=1e-9)
    # Ten knots, and the 68% radius of a Rayleigh distribution with a scale of 2 m.
    assert (fix.speed_mps, fix.accuracy_m) == pytest.approx((5.14444, 3.01918), abs=1e-5)
    assert (outcome.n_read, outcome.n_loaded) == (4, 3)


def test_midnight_passes_once_whichever_sentence_comes_first(loader):
    loader.load(
        "a.log",
        nmea(gga("235958"), gga("235959"), rmc("235959"), gga("000000"), rmc("000000", "160624"), gga("000001")),
    )
    assert loader.fixes("at, flags") == [
        ("2024-06-15 23:59:58", ["inferred_date"]),
        ("2024-06-15 23:59:59", None),
        ("2024-06-16 00:00:00", None),
        ("2024-06-16 00:00:01", ["inferred_date"]),
    ]


def test_a_start_up_date_dates_nothing(loader):
    text = nmea(rmc("000001", "060180", status="V"), gga("235959"), gga("000000"))
    assert "--date YYYY-MM-DD" in loader.refusal("a.log", text)
    loader.load("a.log", first_date=date(2023, 12, 31))
    assert loader.column("at") == ["2023-12-31 23:59:59", "2024-01-01 00:00:00"]


def damaged(body):
    return f"${body}*00\r\n"


def test_dates_that_agree_are_taken_from_sentences_with_wrong_checksums(loader):
    days = {"235958": "150624", "235959": "150624", "000000": "160624", "000001": "190624", "000002": "160624"}
    outcome = loader.load("a.log", "".join(nmea(gga(clock)) + damaged(rmc(clock, day)) for clock, day in days.items()))
    assert [at[:10] for at in loader.column("at")] == ["2024-06-15"] * 2 + ["2024-06-16"] * 3
    assert outcome.flagged == {"unverified_date": 2, "inferred_date": 3}
    assert outcome.rejected == {"a wrong checksum": 5}
    assert set(loader.column("speed_mps")) == {None}


def test_one_damaged_sentence_dates_nothing(loader):
    assert "no sound sentence has a date" in loader.refusal("a.log", nmea(gga("103000")) + damaged(rmc("103000")))


def test_missing_checksums_binary_frames_and_a_cut_off_end(loader):
    content = f"${rmc('103000')}\n".encode() + b"\xb5\x62$\x01#" + (nmea(rmc("103001")) + f"${rmc('103002')}").encode()
    outcome = loader.load("a.log", content)
    assert loader.fixes("record_number, flags") == [(1, ["no_checksum"]), (2, None)]
    assert outcome.rejected == {"a sentence that is cut off": 1}


def test_qualities(loader):
    loader.load("a.log", nmea(gga("100000", 7), rmc("100000"), *(gga(f"10000{n}", n) for n in (4, 6, 7, 8))))
    assert [(at[-1], "estimated_position" in (flags or ())) for at, flags in loader.fixes("at, flags")] == [
        ("0", False),
        ("4", False),
        ("6", True),
    ]


def test_no_epoch_is_split_or_misdated_between_blocks(loader):
    clocks = [f"{n // 3600 % 24:02}{n // 60 % 60:02}{n % 60:02}" for n in range(0, 4 * 86_400, 20)]
    sentences = [
        body for clock in clocks for body in (gga(clock), f"GPGLL,5200.696,N,00421.426,W,{clock},A,A", "GPGSV,1,1,00")
    ]
    loader.load("a.log", nmea(*sentences, rmc("000000", "050324")))
    assert loader.row("select count(*) as n, count(distinct fixed_at), min(fixed_at)::text from raw.fixes") == (
        (len(clocks) + 1, len(clocks) + 1, "2024-03-01 00:00:00+00")
    )
