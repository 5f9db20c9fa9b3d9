import json

import pytest

from tests.loading.files import SETTINGS, record, records

SEGMENT = {"startTime": "2024-06-15T10:00:00.000+02:00", "endTime": "2024-06-15T12:00:00.000+02:00"}


def test_every_field_of_a_record(loader):
    fields = {"accuracy": 12.5, "altitude": 47, "velocity": 3, "heading": 0, "source": "WIFI"}
    loader.load("Records.json", records(record(serverTimestamp="2023-01-01T00:00:00Z", **fields)))
    assert loader.fixes(
        "at, lon, lat, accuracy_m, altitude_m, altitude_datum, speed_mps, heading_deg, source, flags"
    ) == [("2022-05-01 10:00:00", 4.3571, 52.0116, 12.5, 47, "ellipsoid", 3, 0, "wifi", None)]


def test_old_and_new_time_fields_in_one_file(loader):
    old = {"timestampMs": "1437263846012", "latitudeE7": 1, "longitudeE7": 0}
    loader.load("Records.json", records(old, record(timestamp="2022-05-01T10:00:00.250Z")))
    assert loader.fixes("at, flags") == [("2015-07-18 23:57:26.012", None), ("2022-05-01 10:00:00.25", None)]


def test_repairs_and_doubts_are_flags(loader):
    outcome = loader.load(
        "Records.json",
        records(
            record(longitudeE7=3435000000),
            record(latitudeE7=0, longitudeE7=0),
            record(timestamp="1970-01-01T00:00:00Z"),
            record(accuracy="wide"),
            record(accuracy=-1, velocity=None),
        ),
    )
    flags = ["coordinate_overflow", "null_island", "implausible_time", "unreadable_value"]
    assert loader.column("flags") == [*([flag] for flag in flags), None]
    assert loader.column("lon")[0] == -85.9967296
    assert set(loader.fixes("accuracy_m, altitude_datum")) == {(None, None)}
    assert outcome.flagged == dict.fromkeys(flags, 1)


def test_faulty_records_are_rejected_by_number_and_reason(loader):
    faulty = [{"timestamp": "2022-05-01T10:00:00Z"}, record(latitudeE7=910000000), record(timestamp="soon"), 7]
    outcome = loader.load("Records.json", records(record(), *faulty, record(1)))
    assert loader.column("record_number") == [1, 6]
    assert loader.rows("select record_number, reason from raw.skipped_records order by 1") == [
        (2, "no readable coordinates"),
        (3, "coordinates out of range"),
        (4, "no readable time"),
        (5, "no readable coordinates"),
    ]
    assert "6 records read = 2 loaded + 4 rejected + 0 unused" in str(outcome)


@pytest.mark.parametrize(
    ("tags", "device", "expected"),
    [
        ([5, -9, 5, 0], None, ["5", "-9", "5", "Records"]),
        ([5, -9, 0], "ann", ["ann-5", "ann--9", "ann-untagged"]),
        ([5, 0], "ann", ["ann", "ann"]),
    ],
)
def test_devices_are_split_by_tag(loader, tags, device, expected):
    entries = [record(n, **({"deviceTag": tag} if tag else {})) for n, tag in enumerate(tags)]
    loader.load("Records.json", records(*entries), device=device)
    assert loader.column("device") == expected


def test_activities_and_scans_keep_their_own_times(loader):
    candidates = [{"type": "onFoot", "confidence": 20}, {"type": "inVehicle", "confidence": 75}]
    scan = {"accessPoints": [{"mac": "1250999896491", "strength": -61, "frequencyMhz": 2412}]}
    entry = record(
        activitys=[{"timestampMs": "1651399205000", "activities": candidates}],
        locationMetadata=[{"timestamp": "2022-05-01T09:59:58Z", "wifiScan": scan}],
    )
    assert loader.load("Records.json", records(entry)).n_read == 1
    assert loader.row(
        "select observed_at::text, activity, confidence, activities, confidences from raw.activity_records"
    ) == ("2022-05-01 10:00:05+00", "IN_VEHICLE", 0.75, ["ON_FOOT", "IN_VEHICLE"], [0.2, 0.75])
    assert loader.row("select observed_at::text, transmitter, rssi_dbm, frequency_mhz from raw.wifi_observations") == (
        ("2022-05-01 09:59:58+00", "01:23:45:67:89:ab", -61, 2412)
    )


@pytest.mark.parametrize("layout", [{"indent": 2}, {"separators": (",", ":")}])
def test_a_file_of_many_blocks_loses_nothing_at_the_seams(loader, layout):
    # Text and nested records that look like the seam between two records.
    decoys = {"placeId": '}, {"latitudeE7" \\', "inferredLocation": [record(), record()]}
    entries = [record(latitudeE7=n, **(decoys if n % 3 else {})) for n in range(1, 22_001)]
    loader.load("Records.json", records(*entries, **layout))
    assert loader.value("select count(*) from raw.fixes where round(lat * 1e7) = record_number") == 22_000
    assert loader.value("select n_read from raw.loads") == 22_000


def test_android_keeps_its_kinds_of_evidence_apart(loader):
    place = {"placeId": "p", "semanticType": "INFERRED_HOME", "placeLocation": {"latLng": "52.01°, 4.35°"}}
    trip = {
        "start": {"latLng": "1.5°, 2.5°"},
        "distanceMeters": 80,
        "topCandidate": {"type": "WALKING", "probability": 0.0},
    }
    position = {"LatLng": "-52.5°, 4.5°", "accuracyMeters": 9, "source": "GPS", "timestamp": SEGMENT["startTime"]}
    export = {
        "semanticSegments": [
            SEGMENT | {"timelinePath": [{"point": "52.0116000°, 4.3571000°", "time": "2024-06-15T10:05:00.000+02:00"}]},
            SEGMENT | {"visit": {"probability": 0.8, "topCandidate": place}, "startTimeTimezoneUtcOffsetMinutes": 60},
            SEGMENT | {"activity": trip},
        ],
        "rawSignals": [
            {"position": position},
            {
                "wifiScan": {
                    "deliveryTime": SEGMENT["endTime"],
                    "devicesRecords": [{"mac": 1}, {"mac": 2, "rawRssi": -70}],
                }
            },
            {"wifiScan": {}},
        ],
    }
    outcome = loader.load("Zeitachse.json", json.dumps(export, ensure_ascii=False))
    assert loader.fixes("kind, at, utc_offset_min, lat, lon, accuracy_m, source") == [
        ("path", "2024-06-15 08:05:00", 120, 52.0116, 4.3571, None, None),
        ("measured", "2024-06-15 08:00:00", 120, -52.5, 4.5, 9, "gps"),
    ]
    assert loader.row(
        "select started_at::text, lat, semantic_type, probability, utc_offset_min from raw.provider_visits"
    ) == (("2024-06-15 08:00:00+00", 52.01, "INFERRED_HOME", 0.8, 60))
    assert loader.row("select start_lon, end_lon, distance_m, probability from raw.provider_trips") == (
        2.5,
        None,
        80,
        None,
    )
    assert loader.row("select count(*) as n, count(distinct scan_id), min(rssi_dbm) from raw.wifi_observations") == (
        2,
        1,
        -70,
    )
    assert (outcome.n_read, outcome.n_loaded, outcome.notes) == (6, 5, [])


def test_ios_points_are_timed_by_offset_and_the_lack_of_radii_is_explained(loader):
    path = [{"point": "geo:52.011600,4.357100", "durationMinutesOffsetFromStartTime": at} for at in ("7", 121, None)]
    outcome = loader.load("x.json", json.dumps([SEGMENT | {"timelinePath": path}]))
    assert loader.fixes("at, flags") == [("2024-06-15 08:07:00", None), ("2024-06-15 10:01:00", ["outside_segment"])]
    assert outcome.rejected == {"no readable time": 1}
    assert "gives no hit rates" in outcome.notes[0]


def test_edits_give_millimetres_and_both_versions_of_a_segment(loader):
    position = {"point": {"latE7": 10, "lngE7": 20}, "accuracyMm": 12500, "timestamp": "2024-06-15T10:00:00Z"}
    segment = SEGMENT | {"segment": {"visit": {"topCandidate": {"placeLocation": {"latE7": 10, "lngE7": 20}}}}}
    edits = [
        {"deviceId": "-4", "rawSignal": {"signal": {"position": position}, "additionalTimestamp": SEGMENT["endTime"]}},
        {"deviceId": "-4", "inferredSemanticSegment": segment, "userEditedSemanticSegment": segment},
        {"deviceId": "0", "placeAggregates": {}},
    ]
    outcome = loader.load("Timeline Edits.json", json.dumps({"timelineEdits": edits}))
    assert loader.fixes("device, at, accuracy_m") == [("-4", "2024-06-15 10:00:00", 12.5)]
    assert loader.rows("select is_user_edited from raw.provider_visits order by record_number") == [(False,), (True,)]
    assert "is not the history" in outcome.notes[0]


def test_semantic_visits_keep_place_centre_children_and_path(loader):
    duration = {"startTimestampMs": "1651399200000", "endTimestampMs": "1651402800000"}
    visit = {
        "location": {"latitudeE7": 520000000, "longitudeE7": 3435000000, "name": "Café", "semanticType": "TYPE_WORK"},
        "centerLatE7": 521000000,
        "centerLngE7": 43000000,
        "visitConfidence": 93,
        "duration": duration,
        "childVisits": [{"duration": duration, "editConfirmationStatus": "CONFIRMED"}],
        "simplifiedRawPath": {
            "points": [{"latE7": 10, "lngE7": 20, "accuracyMeters": 8, "timestampMs": "1651399260000"}]
        },
    }
    loader.load("2022_MAY.json", json.dumps({"timelineObjects": [{"placeVisit": visit}]}))
    assert loader.rows(
        "select hierarchy_level, lon, centre_lon, name, semantic_type, probability, is_user_edited, flags"
        " from raw.provider_visits order by 1"
    ) == [
        (0, -85.9967296, 4.3, "Café", "WORK", 0.93, False, ["coordinate_overflow"]),
        (1, None, None, None, None, None, True, None),
    ]
    assert loader.fixes("kind, at, accuracy_m") == [("path", "2022-05-01 10:01:00", 8)]


def test_settings_name_devices_and_explain_gaps(loader):
    notes = " ".join(loader.load("Settings.json", SETTINGS).notes)
    assert loader.row("select device_tag, name, platform from raw.device_settings") == ("-7", "Pixel 7", "android")
    assert "switched off" in notes
    assert "after 90 days" in notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks(loader, encoding):
    assert loader.load("Records.json", records(record()).encode(encoding)).n_loaded == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (records(record(), record(1))[:-30], "cut off"),
        (records(record()) * 2, "two files joined"),
        (records(record())[:-1] + ",}", "ends in a comma"),
        (records(record(accuracy=float("nan"))), "not valid JSON near"),
        ("// my export\n" + records(record()), "other text before its JSON"),
        (records(), "export it there"),
        (records({"timestampMs": "1"}), "1 rejected: no readable coordinates"),
        ('{"locations": [{"name": "shop"}]}', "not one of Google's"),
    ],
    ids=range(8),
)
def test_a_bad_export_is_refused_with_its_cause(loader, text, cause):
    assert cause in loader.refusal("Records.json", text)
