"""The command as a whole: repeats, failures, interruptions, and loads after the fact."""

import csv
import getpass
import hashlib
import io
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.loading.files import CSV, gpx, nmea, point, record, records, rmc, zipped
from wayfix_loaders import BadInput, LoadOptions, load_paths

LOCAL_CSV = CSV.replace("Z", "")


def test_the_same_bytes_twice_change_nothing(loader):
    first = loader.load("a.csv", CSV)
    before = loader.counts()
    second = loader.load("copy.csv", CSV)
    assert (second.status, second.load_id, loader.counts()) == ("already loaded", first.load_id, before)


@pytest.mark.parametrize("options", [{"subject": "ann"}, {"device": "d"}, {"is_reference": True}, {"timezone": "UTC"}])
def test_other_options_are_refused_with_the_way_to_redo_it(loader, options):
    first = loader.load("a.csv", CSV)
    assert f"run `wayfix unload {first.load_id}` first" in loader.refusal("a.csv", **options)


def test_a_folder_can_be_loaded_again_with_the_option_that_one_file_asked_for(loader):
    loader.write("case/a.csv", CSV)
    local = loader.write("case/b.csv", LOCAL_CSV)
    failed = []
    with pytest.raises(BadInput, match="--timezone"):
        load_paths(loader.connection, [local.parent], on_failure=lambda parts, message: failed.append(parts))
    assert failed == [[local]]
    assert [outcome.status for outcome in loader.load_all("case", timezone="UTC")] == ["already loaded", "loaded"]
    assert "timezone was UTC" in loader.refusal("case", timezone="+01:00")


def test_files_never_share_a_device_by_guess(loader):
    for n in range(11):
        loader.write(f"case/{n:02}/track.gpx", gpx(point(lat=n)))
    loader.load_all("case")
    assert loader.column("device") == ["track", *(f"track-{n}" for n in range(2, 12))]


def test_a_device_keeps_its_subject_and_role(loader):
    loader.load("a.csv", CSV, device="d", subject="ann")
    assert "belongs to subject 'ann'" in loader.refusal("b.gpx", gpx(point()), device="d", subject="bob")
    assert "is not a reference" in loader.refusal("b.gpx", device="d", is_reference=True)


def test_a_late_fault_takes_back_the_rows_already_sent(loader):
    assert "cut off" in loader.refusal("a.json", records(*[record()] * 45_000)[:-9])


def test_a_bad_file_gets_one_line_and_does_not_stop_the_others(case):
    bad, good = case.write("bad.gpx", gpx(point())[:-9]), case.write("good.csv", CSV)
    result = case.attempt("load", bad, bad.with_name("absent.csv"), good)
    assert result.exit_code == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [str(bad), str(bad.with_name("absent.csv"))]
    assert case.rows("select path from raw.loads") == [(str(good),)]


def test_a_workspace_inside_the_folder_is_left_alone(case, tmp_path):
    for path, text in ((tmp_path / "a.csv", CSV), (tmp_path / "wayfix-case/b.gpx", gpx(point()))):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    assert start_load(case, tmp_path, WAYFIX_HOME=str(tmp_path / "wayfix-case")).wait() == 0
    assert case.rows("select format from raw.loads") == [("fixes_csv",)]


def start_load(case, *arguments, **environment):
    command = [sys.executable, "-m", "wayfix", "load", *arguments]
    return subprocess.Popen(command, env=os.environ | case.environment | environment, stdout=subprocess.DEVNULL)


def test_a_killed_load_leaves_nothing(case):
    path = case.write("a.csv", CSV)
    with case.workspace.connect() as blocker, blocker.transaction():
        # The account is written last, so the load stops here with its fixes already sent.
        blocker.execute("lock table raw.load_contents in share mode")
        process, deadline = start_load(case, path), time.monotonic() + 60
        while not case.rows("select from pg_locks where relation = 'raw.load_contents'::regclass and not granted"):
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert case.value("select pg_relation_size('raw.fixes')") > 0
        process.kill()
        process.wait()
    case.run("load", path)
    assert case.row("select count(*) as n, count(distinct load_id), min(load_id) from raw.fixes") == (2, 1, 2)
    assert case.rows("select device from raw.devices") == [("a",)]


def test_loads_at_the_same_time_take_turns(case):
    paths = [case.write(f"{n}.gpx", gpx(point(lat=n) * 500)) for n in range(3)]
    barrier = threading.Barrier(3)

    def load(first):
        with case.workspace.connect() as connection:
            barrier.wait()
            return load_paths(connection, paths[first:] + paths[:first], LoadOptions(device="d", subject="ann"))

    with ThreadPoolExecutor(3) as pool:
        statuses = [outcome.status for outcomes in pool.map(load, (0, 0, 1)) for outcome in outcomes]
    assert sorted(statuses) == ["already loaded"] * 6 + ["loaded"] * 3
    assert case.row("select count(*) as n, count(distinct device_id) from raw.fixes") == (1500, 1)


def test_the_zone_and_locale_of_the_host_change_nothing(case):
    paths = [
        case.write("a.csv", "device,time,lat,lon\nzoë,15 June 2024 12:30,52.5,4\nzoë,1718447400,52.5,4\n"),
        case.write("b.gpx", gpx(point("2024-06-15T10:30:00", lat=52.5))),
        case.write("c.json", records({"timestampMs": "1718447400000", "latitudeE7": 525000000, "longitudeE7": 1})),
        case.write("d.log", nmea(rmc("103000").replace("5200.696", "5230.000"))),
    ]
    host = {
        "TZ": "Pacific/Chatham",
        "PGTZ": "America/St_Johns",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    assert start_load(case, *paths, "--timezone", "Europe/Amsterdam", **host).wait() == 0
    assert case.rows("select fixed_at::text, lat from raw.fixes") == [("2024-06-15 10:30:00+00", 52.5)] * 5
    assert case.value("select device from raw.devices where device_id = 1") == "zoë"


def test_loads_lists_hashes_and_counts(case):
    path = case.write("a.csv", CSV + "never,1,1,1\n")
    case.run("load", path)
    (listed,) = csv.DictReader(io.StringIO(case.run("loads", "--csv").stdout))
    expected = {"file": str(path), "n_read": "3", "n_rejected": "1", "devices": "a", "loaded_by": getpass.getuser()}
    assert expected.items() <= listed.items()
    assert listed["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert case.run("loads", "--skipped", "--csv").stdout.splitlines()[1] == "1,rejected,no readable time,1,4"


def test_verify_finds_changed_and_missing_files_and_rows(case):
    paths = [case.write(f"{n}.gpx", gpx(point(lat=n))) for n in range(4)]
    paths[0].write_bytes(zipped({"a.csv": CSV}))
    case.run("load", *paths)
    assert "4 loads verified" in case.run("verify").stdout
    paths[1].write_text(gpx(point(lat=9)))
    paths[2].unlink()
    case.connection.execute("delete from raw.fixes where load_id = 4")
    result = case.attempt("verify")
    assert result.exit_code == 1
    assert [line.rpartition(": ")[2] for line in result.stdout.splitlines()] == (
        ["intact", "changed", "missing", "intact, but rows were added to or removed from the database"]
    )


def test_unload_by_path_leaves_the_other_loads(case):
    paths = [case.write(f"{n}.csv", CSV + "never,1,1,1\n" * n) for n in (1, 2)]
    case.run("load", *paths)
    assert case.attempt("unload", "1", "7").exit_code == 1
    case.run("unload", paths[0])
    assert case.rows("select distinct load_id, device from raw.fixes full join raw.devices using (device_id)") == [
        (2, "2")
    ]
    case.run("load", paths[0], "--subject", "ann")


def test_overlapping_exports_count_once_and_unload_removes_what_was_derived(case):
    def filled():
        tables = case.rows(
            "select format('%%I.%%I', table_schema, table_name) from information_schema.columns"
            " where table_schema = any(%s) and column_name in ('device_id', 'device', 'load_id')",
            ["raw", "staging", "intermediate", "analytics"],
        )
        return {name for (name,) in tables if case.rows(f"select from {name} limit 1")}

    build = ("build", "--select", "+fix_origins", "+fix_errors", "+tracks", "+loads")
    case.run("load", case.write("old.json", records(record(0), record(1))), "--device", "d", "--subject", "ann")
    case.run("load", case.write("new.json", records(record(1), record(2))), "--device", "d")
    case.run("load", case.write("true.json", records(record(0), record(2))), "--subject", "ann", "--reference")
    case.run(*build)
    assert case.row("select count(*) as n, count(distinct fix_id) from analytics.fix_origins where device = 'd'") == (
        4,
        3,
    )
    assert {"analytics.fixes", "analytics.fix_errors", "analytics.tracks"} <= filled()
    case.run("unload", "1", "2", "3")
    case.run(*build)
    assert filled() == set()
