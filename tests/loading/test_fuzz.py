"""Whatever is done to a file, it loads with its records accounted for, or is refused in one line without a trace."""

import json
import random
import re

import pandas as pd
import pytest

from tests.loading import files
from wayfix_loaders import BadInput, json_stream
from wayfix_loaders.source import Source

ROUNDS = 60
TIME = "2024-06-15T10:00:00+02:00"
SPAN = {"startTime": TIME, "endTime": TIME}
PLACE = {"latLng": "52.1°, 4.3°"}
SIGNAL = {
    "position": {"LatLng": "52.1°, 4.3°", "accuracyMeters": 5, "source": "GPS", "timestamp": TIME},
    "wifiScan": {"deliveryTime": TIME, "devicesRecords": [{"mac": 12, "rawRssi": -60}]},
    "activityRecord": {"timestamp": TIME, "probableActivities": [{"type": "STILL", "confidence": 0.5}]},
}
SEGMENT = SPAN | {
    "timelinePath": [{"point": "geo:52.1,4.3", "durationMinutesOffsetFromStartTime": "5"}],
    "visit": {"hierarchyLevel": 1, "topCandidate": {"placeId": "p", "placeLocation": PLACE}},
    "activity": {"start": PLACE, "distanceMeters": 5, "topCandidate": {"type": "walking"}},
}
RECORD = files.record(
    accuracy=5,
    deviceTag=7,
    source="GPS",
    activity=[{"timestampMs": "1651399205000", "activity": [{"type": "STILL", "confidence": 9}]}],
    activeWifiScan={"accessPoints": [{"mac": "12", "strength": -60, "frequencyMhz": 2412}]},
)
TRACK = f"<Placemark><gx:Track><when>{TIME}</when><gx:coord>4 52 1</gx:coord></gx:Track></Placemark>"
VISIT = (
    f"<Placemark><TimeSpan><begin>{TIME}</begin></TimeSpan><Point><coordinates>4,52</coordinates></Point></Placemark>"
)
SEEDS = {
    "records": files.records(RECORD, RECORD),
    "android": json.dumps({"semanticSegments": [SEGMENT], "rawSignals": [SIGNAL]}),
    "ios": json.dumps([SEGMENT]),
    "edits": json.dumps({"timelineEdits": [{"deviceId": "7", "rawSignal": {"signal": SIGNAL}}]}),
    "semantic": files.month(5),
    "settings": files.SETTINGS,
    "gpx": files.gpx(files.point(more="<ele>1</ele><sat>5</sat>") * 2, files.point()),
    "kml": files.kml(files.placemark() + TRACK + VISIT),
    "nmea": "".join(f"${body}\n" for body in (files.rmc("103000"), files.gga("103001"), "GPZDA,103002,15,06,2024,,")),
    "fixes": "device;date;time;lat;lon;acc;sats\na;15 June 2024;10:30:00;52,5;4°30'E;1.200;5\n"
    "b;15-06-2024;9:00 PM;52;4;;\n",
    "logbook": "date,start,end,phone1,transport,lat,lon\n2024-06-15,10:00,11:00,2G,car,52,4\n"
    "2024-06-16,23:00,01:00,3G,,,\n",
    "subjects": "subject,group,home_lat,home_lon\nann,staff,52,4\nbob,,,\n",
    "xlsx": files.workbook([["time", "lat", "lon"], [TIME, 52, 4]]),
    "parquet": pd.DataFrame({"time": [pd.Timestamp(TIME)], "lat": [52.0], "lon": [4]}).to_parquet(),
    "zip": files.zipped({"a.csv": files.CSV}),
    "tar": files.tarred({"a.csv": files.CSV}, "w")[:1536],
}
ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    10**30,
    2**63,
    "",
    "\0",
    "nan",
    "9999-12-31T23:59:59-14:00",
    [],
    {},
    [[]],
    [None],
]
ODD_TOKENS = [b"", b"-1", b"0", b"1e999", b"9" * 30, b"99999", b"nan", b"\xff", b"\0", b'"', b"\n", b",", "٣".encode()]


def with_odd_values(value, rng):
    if rng.random() < 0.08:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: with_odd_values(entry, rng) for key, entry in value.items()}
    return [with_odd_values(entry, rng) for entry in value] if isinstance(value, list) else value


def mutated(seed, rng):
    if isinstance(seed, str) and seed[0] in "{[" and rng.random() < 0.7:
        return json.dumps(with_odd_values(json.loads(seed), rng))
    content = bytearray(seed.encode() if isinstance(seed, str) else seed)
    for _ in range(rng.randint(1, 3)):
        at, action = rng.randrange(len(content)), rng.random()
        if action < 0.6 and isinstance(seed, str):
            content[slice(*rng.choice([found.span() for found in re.finditer(rb"\d+|$", content)]))] = rng.choice(
                ODD_TOKENS
            )
        elif action < 0.9:
            content[at] = rng.randrange(256)
        else:
            del content[at + 1 : at + rng.randrange(200)]
    return bytes(content)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files(loader, name):
    with loader.connection.transaction(force_rollback=True):
        assert loader.load("sound", SEEDS[name], timezone="Europe/Amsterdam").n_loaded
    for number in range(ROUNDS):
        content = mutated(SEEDS[name], random.Random(f"{name} {number}"))
        with loader.connection.transaction(force_rollback=True):
            try:
                loader.load_all("damaged", content, timezone="Europe/Amsterdam")
            except BadInput as error:
                assert str(error).isprintable(), content
                assert loader.counts() == {}, content
            else:
                assert loader.rows("select from raw.fixes where not (abs(lon) <= 180 and abs(lat) <= 90)") == [], (
                    content
                )


def random_json(rng, depth=0):
    kind = rng.randrange(4 if depth < 4 else 2)
    if kind < 2:
        return rng.choice([1, -2.5e-7, None, True]) if kind else "".join(rng.choices('{}[],:"\\ é', k=rng.randrange(6)))
    values = [random_json(rng, depth + 1) for _ in range(rng.randrange(4))]
    return values if kind == 2 else {f"k{n}": value for n, value in enumerate(values)}


@pytest.mark.parametrize("seed", range(5))
def test_json_read_in_blocks_of_any_size_equals_the_standard_library(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "a.json"
    for _ in range(60):
        document = {f"key{n}": random_json(rng) for n in range(rng.randrange(5))}
        path.write_text(json.dumps(document, indent=rng.choice([None, 1])))
        content, size = path.read_bytes(), rng.randint(1, 40)
        blocks = [content[at : at + size] for at in range(0, len(content), size)]
        monkeypatch.setattr(Source, "utf8_blocks", lambda self, size, blocks=blocks: iter(blocks))
        found = {key: [] for key in document}
        for key, run in json_stream.top_level_values(Source.of_file(path)):
            found[key] += run
        assert found == {key: value if isinstance(value, list) else [value] for key, value in document.items()}
