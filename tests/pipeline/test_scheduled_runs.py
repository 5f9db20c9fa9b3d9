import pytest

from wayfix import inbox as inboxes
from wayfix import runs
from wayfix.errors import WayfixError


def fixes(day, zone="Z"):
    return f"time,lat,lon\n2024-05-{day:02}T10:00:00{zone},52.1,4.3\n"


@pytest.fixture
def inbox(tmp_path):
    return tmp_path


@pytest.fixture
def run(case, inbox, monkeypatch):
    """A run without the build, which one test covers."""
    monkeypatch.setattr(runs, "build", lambda *arguments: None)
    return lambda settle_s=0: case.attempt("run", inbox, "--settle", settle_s)


def put(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def history(case):
    return case.rows("select outcome, n_loaded, n_waiting, n_set_aside, is_built from wayfix.runs order by run_id")


def test_a_bad_file_is_set_aside_and_the_rest_is_loaded_and_built(case, inbox):
    put(inbox, "a.csv", fixes(1, zone=""))
    put(inbox, "b.csv", fixes(2))
    result = case.attempt("run", inbox, "--settle", 0, "--select", "+fixes")
    assert result.exit_code == 1
    assert case.rows("select device from analytics.fixes") == [("b",)]
    assert (inbox / "set-aside/a.csv").read_text() == fixes(1, zone="")
    assert "--timezone" in (inbox / "set-aside/a.csv.why.txt").read_text()
    assert sorted(path.name for path in inbox.iterdir()) == ["b.csv", "set-aside"]
    assert history(case) == [("failed", 1, 0, 1, True)]


def test_only_the_bad_file_of_a_folder_moves_and_none_is_overwritten(case, inbox, run):
    put(inbox, "trip/good.csv", fixes(1))
    for day in (2, 3):
        put(inbox, "trip/bad.csv", fixes(day, zone=""))
        assert run().exit_code == 1
    assert run().exit_code == 0
    assert (inbox / "set-aside/trip/bad.csv").read_text() == fixes(2, zone="")
    assert (inbox / "set-aside/trip/bad-2.csv").read_text() == fixes(3, zone="")
    assert [row.n_loaded for row in history(case)] == [1, 0, 0]


def test_a_file_that_was_unloaded_does_not_come_back(case, inbox, run):
    put(inbox, "a.csv", fixes(1))
    run()
    case.run("unload", 1)
    run()
    assert case.value("select count(*) from raw.fixes") == 0


def test_files_still_being_written_wait(case, inbox, run):
    put(inbox, "fresh.csv", fixes(1))
    run(settle_s=60)
    put(inbox, "download.csv", "")
    put(inbox, "download.csv.part", fixes(2))
    put(inbox, "roads.dbf", "its .shp is still to come")
    with (inbox / "open.csv").open("w") as stalled:
        stalled.write(fixes(3))
        stalled.flush()
        run()
    (inbox / "download.csv.part").replace(inbox / "download.csv")
    run()
    assert history(case) == [("ok", 0, 1, 0, True), ("ok", 1, 3, 0, True), ("ok", 2, 1, 0, True)]


def test_options_hold_for_their_folder_and_those_below(case, inbox, run):
    put(inbox, "wayfix.toml", 'timezone = "Europe/Amsterdam"')
    put(inbox, "people/ann/wayfix.toml", 'subject = "ann"\ndevice = "ann-phone"')
    put(inbox, "people/ann/1.csv", fixes(1, zone=""))
    put(inbox, "people/ann/2.csv", fixes(2, zone=""))
    assert run().exit_code == 0
    assert case.rows("select device from raw.devices") == [("ann-phone",)]
    assert case.rows("select distinct extract(hour from fixed_at) from raw.fixes") == [(8,)]


@pytest.mark.parametrize("options", ['time-zone = "UTC"', 'timezone = "Mars"', "reference = 'no'", "subject = "])
def test_faulty_options_hold_their_files_back(case, inbox, run, options):
    put(inbox, "ann/wayfix.toml", options)
    put(inbox, "ann/a.csv", fixes(1))
    result = run()
    assert "ann/wayfix.toml" in result.stderr
    assert (inbox / "ann/a.csv").exists()
    assert history(case) == [("failed", 0, 0, 0, True)]


def test_runs_never_overlap_and_a_killed_one_is_recorded(case, inbox, run):
    put(inbox, "a.csv", fixes(1))
    case.connection.execute("select pg_advisory_lock(hashtext('wayfix.run')); insert into wayfix.runs default values")
    assert "still at work" in run().stdout
    assert [row.outcome for row in history(case)] == ["running"]
    case.connection.execute("select pg_advisory_unlock_all()")
    run()
    assert [row.outcome for row in history(case)] == ["interrupted", "ok"]


def test_a_failed_build_fails_the_run_and_the_doctor_says_so(case, run, monkeypatch):
    def fail(*arguments):
        raise WayfixError("dbt build failed")

    monkeypatch.setattr(runs, "build", fail)
    assert run().exit_code == 1
    assert history(case) == [("failed", 0, 0, 0, False)]
    assert "fault the last scheduled run" in case.attempt("doctor").stdout


def test_what_belongs_together_is_one_delivery(inbox):
    takeout = ["takeout-20240501T100000Z-001.zip", "takeout-20240501T100000Z-002.zip.crdownload"]
    for name in ["roads.SHP", "roads.dbf", "roads.shx", "roads.csv", ".hidden", "~$logbook.xlsx", *takeout]:
        put(inbox, name, "")
    found = [
        ([path.name for path in each.paths], len(each.files), each.is_complete(0, set()))
        for each in inboxes.deliveries(inbox, [])
    ]
    assert found == [(["roads.SHP"], 3, True), (["roads.csv"], 1, True), (takeout, 2, False)]
