from click.testing import CliRunner

from wayfix import doctor, schema
from wayfix.cli import main


def examine(**environment):
    return CliRunner().invoke(main, ["doctor"], env={"WAYFIX_DATABASE_URL": ""} | environment)


def test_a_sound_workspace_that_is_behind(case):
    case.run("load", case.write("a.csv", "time,lat,lon\n2024-05-01T10:00:00Z,52.1,4.3\n"))
    said = case.run("doctor").stdout
    assert "ok    the server's Python runs" in said
    assert "run `wayfix build`" in said


def test_nothing_is_made_or_installed(tmp_path):
    result = examine(WAYFIX_HOME=str(tmp_path / "home"), WAYFIX_CACHE=str(tmp_path / "cache"))
    assert "not installed yet" in result.stdout
    assert list(tmp_path.iterdir()) == []


def test_a_server_that_is_not_there(tmp_path):
    result = examine(WAYFIX_HOME=str(tmp_path), WAYFIX_DATABASE_URL=f"postgresql:///wayfix?host={tmp_path}")
    assert result.exit_code == 1
    assert "fault connection" in result.stdout


def test_each_fault_of_the_server_is_named(case, monkeypatch):
    monkeypatch.setattr(schema, "SERVER_MODULES", ("absent_module",))
    monkeypatch.setitem(doctor.OLDEST_VERSIONS, "pgrouting", "3.100")
    result = case.attempt("doctor")
    assert result.exit_code == 1
    assert "lacks the modules absent_module" in result.stdout
    assert "must be 3.100 or later" in result.stdout
