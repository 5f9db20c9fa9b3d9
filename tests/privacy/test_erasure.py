"""After `wayfix forget`, a search of every relation and file of the database finds nothing of the subject."""

import json

import pytest
from click.testing import CliRunner

from wayfix.cli import main

NAME, TAG = "Zenobia O'Hara", 987654321
TRACES = r"zenobia|987654321|\m47\.12\d|\m11\.65\d"
RELATIONS = """
    select oid::regclass::text as name, wayfix._column_names(oid)::text[] as columns from pg_class
    where relkind in ('r', 'v', 'm') and relnamespace::regnamespace::text !~ '^(pg_|information_schema)'
        and relname not in ('spatial_ref_sys', 'geometry_columns', 'geography_columns')
"""
# Of wayfix's own tables that have no column for a subject, device or load, these hold nothing about a person.
IMPERSONAL = {
    *("wayfix.alembic_version", "wayfix.built_relations", "wayfix.last_whole_build", "wayfix.release_policies"),
    *("wayfix.built_versions", "wayfix.runs", "wayfix.deliveries", "vault.secret"),
}


def hour_of_fixes(lon, lat, day, device=None):
    owner = f"{device[0]},{device[1]}," if device else ""
    return "".join(f"{owner}2024-03-0{day}T10:{minute:02}:00Z,{lat},{lon}\n" for minute in range(60))


def holders(case):
    return {
        relation.name
        for relation in case.rows(RELATIONS)
        if case.rows(f"select 1 from {relation.name} as held where held::text ~* %s limit 1", TRACES)
    }


@pytest.fixture(scope="module")
def erased(new_case):
    with new_case() as case:
        records = [
            {"latitudeE7": 471234567, "longitudeE7": 116543210, "deviceTag": TAG, "timestamp": f"2024-03-03T10:{m}:00Z"}
            for m in range(10, 60)
        ]
        settings = {
            "createdTime": "2020-01-01T00:00:00Z",
            "deviceSettings": [{"deviceTag": TAG, "devicePrettyName": "Zenobia's"}],
        }
        both = hour_of_fixes(11.6543, 47.1234, 4, (NAME, "zenobia-car")) + hour_of_fixes(5, 52, 4, ("bob", "van"))
        runs = "".join(f"one,{device},2024-03-04T10:00Z,2024-03-04T11:00Z\n" for device in ("zenobia-car", "van"))
        files = {
            "both.csv": f"subject,device,time,lat,lon\n{both}",
            "logbook.csv": f"experiment,device,start,end\n{runs}",
            "subjects.csv": f"subject,home_lat,home_lon\n{NAME},47.1234,11.6543\nbob,52,5\n",
            "Settings.json": json.dumps(settings),
        }
        case.run("load", case.write("zenobia.json", json.dumps({"locations": records})), "--subject", NAME)
        truth = case.write("zenobia-truth.csv", "time,lat,lon\n" + hour_of_fixes(11.6544, 47.1235, 4))
        case.run("load", truth, "--subject", NAME, "--reference")
        for name, text in files.items():
            case.run("load", case.write(name, text))
        case.run("build", "--vars", "{min_stay_s: 900, night_hours: [23, 5]}")
        case.run("access", "--show-people")
        case.connection.execute("""
            create table sandbox.copied as select device, lon, lat from analytics.stays;
            create table sandbox.keyed as select subject_id, lat from raw.fixes;
            create table sandbox.survey as select subject_id, 'other' as subject from raw.subjects;
            create materialized view sandbox.kept as select lon from analytics.places;
            select count(*) from wayfix.released_fixes('research');
            analyze
        """)
        case.subject_id = case.value("select subject_id from raw.subjects where subject = %s", NAME)
        case.holders = holders(case)
        case.declined = CliRunner().invoke(main, ["forget", NAME], input="n\n", env=case.environment)
        case.holders_after_declining = holders(case)
        case.output = case.run("forget", NAME, "--yes").stdout
        yield case


def test_it_asks_first(erased):
    assert (erased.declined.exit_code, erased.holders_after_declining) == (1, erased.holders)
    assert "devices: 3" in erased.declined.stderr


def test_no_relation_holds_the_subject(erased):
    held = {"raw.device_settings", "raw.loads", "vault.cloak_anchors", "analytics.places", "sandbox.kept"}
    assert erased.holders > held
    assert holders(erased) == set()
    for relation in erased.rows(RELATIONS):
        if "subject_id" in relation.columns and relation.name != "sandbox.survey":
            assert erased.rows(f"select 1 from {relation.name} where subject_id = %s", erased.subject_id) == []


def test_no_file_of_the_database_holds_the_name(erased):
    erased.connection.execute("checkpoint")
    holding = """
        select file from pg_database, concat('base/', oid, '/') as folder, pg_ls_dir(folder) as file
        where datname = current_database() and position(%s::bytea in pg_read_binary_file(folder || file, true)) > 0
    """
    assert erased.rows(holding, b"logbook.csv") != []
    assert erased.rows(holding, b"enobia") == []


def test_models_are_fitted_again_under_a_new_version(erased):
    assert erased.rows("select version from wayfix.fitted_models where name = 'privacy_sweep'") == [(2,)]
    assert erased.rows("select distinct n_subjects from analytics.privacy_tradeoffs") == [(1,)]
    assert erased.rows("select name from wayfix.fitted_models where truth_fingerprint = 'erased'") == []


def test_everyone_else_is_as_before_and_accounted_for(erased):
    assert erased.rows("select device, n_fixes from analytics.stays") == [("van", 60)]
    assert erased.rows("select device from raw.logbook_entries") == erased.rows("select device from sandbox.copied")
    assert (erased.rows("table sandbox.kept"), len(erased.rows("table sandbox.survey"))) == ([(pytest.approx(5),)], 2)
    assert erased.rows("select n_read, n_loaded, reasons from analytics.loads order by load_id") == [
        (120, 60, "60 unused: erased on request"),
        (2, 1, "1 unused: erased on request"),
        (2, 1, "1 unused: erased on request"),
    ]
    erased.run("verify")
    changed = "select setting, value from analytics.settings where value <> default_value order by 1"
    assert erased.rows(changed) == [("min_stay_s", "900"), ("night_hours", "{23,5}")]


def test_it_names_the_files_that_remain(erased):
    assert all(name in erased.output for name in ("zenobia.json", "Settings.json", "both.csv"))
    assert "no subject" in erased.attempt("forget", NAME, "--yes").stderr


def test_erasure_reaches_every_stored_table(db):
    """A new table needs subject_id, device_id or load_id, or a comment with "Emptying it", or to be impersonal."""
    unreached = """
        select oid::regclass::text from pg_class
        where relkind = 'r' and relnamespace::regnamespace::text in ('raw', 'wayfix', 'vault')
            and not wayfix._column_names(oid) && '{subject_id,device_id,subject,device}'
            and not (relnamespace = 'raw'::regnamespace and 'load_id' = any(wayfix._column_names(oid)))
            and coalesce(obj_description(oid, 'pg_class'), '') !~ 'Emptying it' and relname <> 'fitted_models'
    """
    assert {name.removeprefix("wayfix.") for (name,) in db.rows(unreached)} == {
        name.removeprefix("wayfix.") for name in IMPERSONAL
    }
