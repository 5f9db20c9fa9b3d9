"""logcat and GnssLogger. All lines are invented."""

from datetime import date

import pytest

from tests.loading.files import gga, nmea, rmc, zipped
from tests.loading.signal_files import GNSS_LOG, RADIO_LOG, UNKNOWN

IDENTITY = "cell_key, radio, unit, is_serving, signal_dbm, timing_advance, flags"
CELL = "< VOICE_REGISTRATION_STATE {1, 00dc, 1234, 2}"
DATED = "2024-03-14 09:26:53.589 +0100"
AMSTERDAM = {"timezone": "Europe/Amsterdam"}


def line(message, stamp=DATED):
    return f"{stamp}  1102  1158 D RILJ    : {message}\n"


def cells(loader, columns):
    return loader.rows(f"select {columns} from raw.cell_observations order by record_number, is_serving desc, radio")


def times(loader):
    return [at for (at,) in cells(loader, "to_char(observed_at, 'YYYY-MM-DD HH24:MI:SS')")]


def test_a_radio_log_dates_itself_by_the_network(loader):
    outcome = loader.load("radio.txt", RADIO_LOG)
    assert cells(loader, "record_number, cell_key, radio, unit, is_serving, signal_dbm") == [
        (1, "204-4-220-19114957", "UMTS", 31, True, None),
        (3, "204-4-220-43981", "GSM", None, True, -71),
        (3, None, "LTE", 77, False, -105),
        (6, "204-4-220-43981", "GSM", None, False, -85),
        (6, None, "UMTS", 31, False, -91),
    ]
    assert set(times(loader)) == {"2024-03-14 08:26:53"}
    assert loader.fixes("at, lon, lat, accuracy_m, altitude_m, speed_mps, source") == [
        ("2024-03-14 08:26:53.589", 4.3571, 52.0116, 5, 12, 0, "gps")
    ]
    assert (outcome.n_read, outcome.n_loaded) == (7, 4)
    assert "8931" not in str(loader.rows("select * from raw.loads left join raw.skipped_records using (load_id)"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "< DATA_REGISTRATION_STATE {5, 00dc, 0123abcd, 14, null, 20, 220, 301, 19114957, null, 9}",
            ("220-19114957", "LTE", 301, True, None, 9, ["roaming"]),
        ),
        ("< REGISTRATION_STATE {2, 0100, 0200, 2}", ("256-512", "GSM", None, None, None, None, ["not_registered"])),
        (
            "< DATA_REGISTRATION_STATE {.base = {.regState = REG_HOME, .rat = 14, .cellIdentity = {.cellInfoType = LTE,"
            " .cellIdentityGsm = [], .cellIdentityLte = [{.base = {.mcc = 204, .mnc = 04, .ci = 19114957, .pci = 301,"
            " .tac = 220, .earfcn = 1300}}]}}} [PHONE0]",
            ("204-4-220-19114957", "LTE", 301, True, None, None, None),
        ),
        (
            "< VOICE_REGISTRATION_STATE RegStateResult{regState: REG_HOME, rat: UMTS, cellIdentity: CellIdentity.wcdma("
            "CellIdentityWcdma{mcc: 204, mnc: 04, lac: 220, cid: 19114957, psc: 31}), registeredPlmn: 20404}",
            ("204-4-220-19114957", "UMTS", 31, True, None, None, None),
        ),
        (
            "< UNSOL_CELL_INFO_LIST [CellInfoNr:{ mRegistered=YES CellIdentityNr:{ mPci = 500 mTac = 70000 mBands = [1]"
            " mMcc = 204 mMnc = 04 mNci = 40000000001 }"
            f" CellSignalStrengthNr:{{ csiRsrp = {UNKNOWN} ssRsrp = -97 }} }}]",
            ("204-4-70000-40000000001", "NR", 500, True, -97, None, None),
        ),
        (
            "[CellInfoWcdma:{mRegistered=YES CellIdentityWcdma:{ mLac=3***1 mCid=1******89 mPsc=361 mMcc= mMnc=05"
            " mAlphaLong=A (B) mAdditionalPlmns={}} CellSignalStrengthWcdma: ss=-61 ber=99 rscp=-24}]",
            (None, "UMTS", 361, True, -61, None, ["implausible_signal", "masked_identity"]),
        ),
        (
            "[CellInfoLte:{mRegistered=YES CellIdentityLte:{ mCi=257 mTac=9} CellSignalStrengthLte: rsrp=95 ta=0},"
            " CellInfoLte:{mRegistered=NO CellIdentityLte:{ mCi=25",
            ("9-257", "LTE", None, True, -95, None, ["line_cut_off", "zero_timing_advance"]),
        ),
        ('AT< +CREG: 2,1,"0100","00000200",7', ("256-512", "LTE", None, True, None, None, None)),
        ("mCellLoc=[100,200,-1]", ("100-200", None, None, True, None, None, None)),
        ("< SIGNAL_STRENGTH {17, 99, -1, -1, -1, -1, 0}", (None, None, None, True, -79, None, None)),
        (
            "< SIGNAL_STRENGTH SignalStrength: 99 0 -120 -160 -120 -1 -1 20 -101 -9 30 5 gsm|lte",
            (None, "LTE", None, True, -101, None, None),
        ),
        (
            f"SignalStrength:{{mGsm=CellSignalStrengthGsm: rssi={UNKNOWN},mLte=CellSignalStrengthLte: rsrp=-95,"
            "primary=CellSignalStrengthGsm}",
            (None, "LTE", None, True, -95, None, None),
        ),
        (
            "< REQUEST_GET_NEIGHBORING_CELL_IDS  [dc1f40@9] []",
            (None, "GSM", None, False, -95, None, ["unresolved_identity"]),
        ),
    ],
)
def test_shapes(loader, message, expected):
    loader.load("radio.txt", line(message))
    assert cells(loader, IDENTITY) == [expected]


@pytest.mark.parametrize(
    "message",
    [
        "< SIGNAL_STRENGTH error: RADIO_NOT_AVAILABLE ret=SignalStrength: 17 0 -120",
        "< VOICE_REGISTRATION_STATE {0, ffff, ffffffff, 0}",
        "< VOICE_REGISTRATION_STATE RegStateResult{regState: REG_DENIED, cellIdentity: CellIdentity.noinit(false)}",
        "> VOICE_REGISTRATION_STATE",
        "Location[gps ??? hAcc=5.0]",
    ],
)
def test_placeholders_and_errors_are_no_evidence(loader, message):
    assert "nothing to load" in loader.refusal("radio.txt", line(message))


def test_cdma_gives_its_masts_position(loader):
    loader.load(
        "radio.txt", line("CellIdentityCdma:{ mNetworkId=4 mBasestationId=9 mLongitude=-1756800 mLatitude=540000}")
    )
    assert cells(loader, "lon, lat") == [(-122, 37.5)]


def test_each_sim_has_its_own_network(loader):
    messages = [
        f"{CELL} [SUB1]",
        "< OPERATOR {A, A, 20404} [SUB0]",
        "< OPERATOR {B, B, 310260} [SUB1]",
        f"{CELL} [SUB0]",
    ]
    loader.load("radio.txt", "".join(map(line, messages)))
    assert cells(loader, "cell_key") == [("310-260-220-4660",), ("204-4-220-4660",)]


@pytest.mark.parametrize(
    "prefix",
    [
        "03-14 09:26:53.589 radio  1102  1158 D RILJ    : ",
        "03-14 09:26:53.589 D/RILJ    ( 1001: 1102): ",
        "2024-03-14 09:26:53.589123  1001  1102  1158 D RILJ: ",
        "2024-03-14 09:26:53.589 1102-1158/? D/RILJ: ",
        "03-14 18:26:53.589 +1000 D/RILJ( 1102): ",
    ],
)
def test_prefixes(loader, prefix):
    loader.load(
        "radio.txt", f"--------- beginning of radio\n{prefix}{CELL}\n", first_date=date(2024, 3, 1), **AMSTERDAM
    )
    assert times(loader) == ["2024-03-14 08:26:53"]


def test_brief_lines_have_no_time(loader):
    loader.load("radio.txt", f"D/RILJ    ( 1102): {CELL}\n")
    assert cells(loader, "observed_at, flags") == [(None, ["no_time"])]


def test_year_and_zone_are_never_guessed(loader):
    message = loader.refusal("radio.txt", line(CELL, "03-14 09:26:53.589"))
    assert "--date" in message and "--timezone" in message
    elsewhere = line("< UNSOL_NITZ_TIME_RECEIVED 24/03/14,14:26:53+4,0", "03-14 09:26:53.589")
    assert "--timezone" in loader.refusal("radio.txt", elsewhere + line(CELL, "03-14 09:26:54.000"))


@pytest.mark.parametrize(
    ("near", "stamps", "expected"),
    [
        (date(2023, 12, 31), ["12-31 23:59", "01-01 01:01"], ["2023-12-31 22:59:00", "2024-01-01 00:01:00"]),
        (date(2023, 12, 31), ["02-29 12:00"], ["2024-02-29 11:00:00"]),
        (date(2023, 3, 1), ["02-29 12:00", "01-01 00:00"], [None, None]),
        (date(2023, 10, 29), ["10-29 02:50", "10-29 02:10"], ["2023-10-29 00:50:00", "2023-10-29 01:10:00"]),
        (date(2023, 10, 29), ["10-29 02:10", "10-29 03:10"], [None, "2023-10-29 02:10:00"]),
    ],
)
def test_calendar(loader, near, stamps, expected):
    loader.load("radio.txt", "".join(line(CELL, f"{stamp}:00.000") for stamp in stamps), first_date=near, **AMSTERDAM)
    assert times(loader) == expected


def test_a_wrong_clock_is_reported(loader):
    log = line(CELL, "03-14 09:30:00.000") + line(
        "< UNSOL_NITZ_TIME_RECEIVED 24/03/14,08:26:35+4,0", "03-14 09:26:00.000"
    )
    notes = " ".join(loader.load("radio.txt", log + line(CELL, "03-14 09:26:40.000")).notes)
    assert "-35 s" in notes and "jumps back at line 3" in notes


def test_a_bug_report_states_its_year_and_zone(loader):
    report = "=====\n== dumpstate: 2024-01-02 10:00:00\n------ RADIO LOG (logcat -b radio) ------\n"
    report += line(CELL, "12-30 09:00:00.000") + "[persist.sys.timezone]: [Asia/Kolkata]\n"
    loader.load("bugreport.zip", zipped({"bugreport.txt": report}))
    assert times(loader) == ["2023-12-30 03:30:00"]


def test_locations(loader):
    first, second = "Location[fused 52,011600,-4,357100 acc=20 et=+5s mock]", "Location[gps 1.5,2.5 et=+9s]"
    outcome = loader.load("main.txt", line(first) + line(second) + line(first))
    assert loader.fixes("lat, lon, accuracy_m, utc_offset_min, flags") == [
        (52.0116, -4.3571, 20, 60, ["mock_location", "time_of_logging"]),
        (1.5, 2.5, None, 60, ["time_of_logging"]),
    ]
    assert outcome.unused == {"an earlier location, logged again": 1}


def test_text_after_a_location_is_not_part_of_it(loader):
    loader.load("main.txt", line("Location[gps 1.5,2.5] rejected by mock filter, acc=3"))
    assert loader.fixes("accuracy_m, flags") == [(None, ["time_of_logging"])]


def test_gnsslogger(loader):
    outcome = loader.load("gnss_log.txt", GNSS_LOG + "Fix,GPS,52.0116,4.3")
    assert loader.fixes("at, source, altitude_m, altitude_datum, speed_mps, accuracy_m, heading_deg, flags") == [
        ("2024-01-01 10:00:00", "gps", 47.5, "ellipsoid", 0, 4.25, None, None),
        ("2024-01-01 10:00:00.5", "network", None, None, None, 15.5, 90, ["mock_location", "unreadable_value"]),
    ]
    assert (outcome.unused, outcome.rejected.total()) == ({"Raw rows": 1, "NMEA rows": 1}, 1)


def test_only_gps_is_a_reference(loader):
    loader.load("gnss_log.txt", GNSS_LOG, is_reference=True)
    assert loader.column("source") == ["gps"]


def test_version_1_has_its_time_where_later_ones_have_a_bearing(loader):
    header = "# Fix,Provider,Latitude,Longitude,Altitude,Speed,Accuracy,(UTC)TimeInMs\n"
    loader.load("old.txt", header + "Fix,gps,52.0116,4.3571,47.5,0.000000,4.0,1704103200000\n")
    assert loader.fixes("at, speed_mps, accuracy_m") == [("2024-01-01 10:00:00", None, 4)]


@pytest.mark.parametrize("wrapper", ["# Raw,utcTimeMillis\nNMEA,{}", f"{DATED}  1  1 D Gnss: {{}}"])
def test_a_log_of_sentences_only_is_read_as_nmea(loader, wrapper):
    text = "".join(wrapper.format(nmea(body)) for body in (rmc("100000"), gga("100000")))
    assert loader.load("log.txt", text).format == "nmea"
