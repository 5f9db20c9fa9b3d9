import pytest

from wayfix import schema
from wayfix.errors import WayfixError


def test_a_missing_extension_is_named(db, monkeypatch):
    monkeypatch.setattr(schema, "EXTENSIONS", ("postgis", "pgabsent"))
    with pytest.raises(WayfixError, match="lacks the extensions pgabsent:"):
        schema.require_extensions(db.connection)


def test_a_missing_python_module_is_named(db, monkeypatch):
    monkeypatch.setattr(schema, "SERVER_MODULES", ("numpy", "absent_module"))
    with pytest.raises(WayfixError, match="lacks the modules absent_module:"):
        schema.require_server_modules(db.connection)


def test_a_database_of_a_newer_version_is_refused(case):
    case.connection.execute("update wayfix.alembic_version set version_num = '9999'; drop function wayfix.code_version")
    assert "set up by a newer wayfix" in case.attempt("sql", "select 1").stderr


def test_setting_up_again_changes_nothing(case):
    functions = """
        select oid, pg_get_functiondef(oid) from pg_proc
        where pronamespace = 'wayfix'::regnamespace and prokind = 'f' order by 1
    """
    before = case.rows(functions)
    schema.set_up(case.workspace.url())
    assert case.rows(functions) == before


def test_a_bad_query_gives_one_line(case):
    result = case.attempt("sql", "select * from nowhere")
    assert (result.exit_code, result.stdout, result.stderr) == (1, "", 'Error: relation "nowhere" does not exist\n')


def test_text_stays_text_in_csv_and_on_the_terminal(case):
    query = "select '=1+1' as a, -1 as b, '-5' as c, null as d, E'\\x1b[2J' as e"
    assert case.run("sql", query, "--csv").stdout.splitlines()[1].startswith("'=1+1,-1,-5,,")
    assert "\\x1b[2J" in case.run("sql", query).stdout
