"""Each role, connected for real: what it can do and what it is refused."""

import json
import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from click.testing import CliRunner
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.errors import InsufficientPrivilege

from tests.cases import Case
from wayfix.cli import main
from wayfix.server.runtime import runtime_prefix
from wayfix.workspace import Workspace

ROLES = ["loader", "analyst", "dashboard"]
RELATIONS = """
    select oid::regclass::text as name, relnamespace::regnamespace::text as schema from pg_class
    where relkind in ('r', 'v', 'm', 'p') and relnamespace::regnamespace::text !~ '^(pg_|information_schema|public)'
"""


def an_hour_at(lon, lat):
    return "time,lat,lon\n" + "".join(f"2024-03-04T10:{minute:02}:00Z,{lat},{lon}\n" for minute in range(60))


def url_of(case, role):
    return case.run("url", "--role", role).stdout.strip()


@contextmanager
def logged_in(case, role):
    with Case(Workspace(case.workspace.home, url_of(case, role))) as login:
        yield login


def may(login, statement):
    try:
        with login.connection.transaction(force_rollback=True):
            login.connection.execute(statement)
    except InsufficientPrivilege:
        return False
    return True


@pytest.fixture(scope="module")
def town(new_case):
    """Five people stay in one area. Four stay in another, one of them with two devices."""
    with new_case() as case:
        for number in range(10):
            lon = (13.401 if number < 5 else 13.501) + number / 10_000
            path = case.write(f"{number}.csv", an_hour_at(lon, 52.505))
            case.run("load", path, "--subject", f"person {min(number, 8)}", "--device", f"phone {number}")
        case.run("build")
        yield case


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize(
    "statement",
    [
        "do language plpython3u 'pass'",
        "create function pg_temp.mine() returns void language plpython3u as 'pass'",
        "select pg_read_file('PG_VERSION')",
        "select pg_ls_dir('.')",
        "select lo_import('PG_VERSION')",
        "copy (select 1) to program 'true'",
        "table vault.secret",
        "table pg_authid",
        "create role friend",
        "create schema mine",
        "create table public.mine ()",
        "create view reporting.mine as select 1",
        "select wayfix.set_access(shows_people => true)",
        "delete from raw.fixes",
        "update raw.loads set sha256 = ''",
        "delete from analytics.stays",
        "delete from wayfix.fitted_models",
    ],
)
def test_no_role_can(town, role, statement):
    with logged_in(town, role) as login:
        assert not may(login, statement)


def test_no_role_has_a_power_or_a_membership(town):
    powers = """
        select rolsuper or rolcreaterole or rolcreatedb or rolreplication or rolbypassrls
            or exists (select from pg_auth_members where member = pg_roles.oid)
        from pg_roles where rolname = wayfix.role_name(%s)
    """
    assert [town.value(powers, role) for role in ROLES] == [False] * 3


def test_the_dashboard_reads_all_of_reporting_and_nothing_else(town):
    relations = town.rows(RELATIONS)
    town.run("access", "--show-people")
    try:
        with logged_in(town, "dashboard") as dashboard:
            readable = {each.name for each in relations if may(dashboard, f"table {each.name}")}
            assert not may(dashboard, "select wayfix.code_version()")
            assert not may(dashboard, "select st_estimatedextent('analytics', 'tracks', 'track')")
            assert not may(dashboard, "create temporary table mine ()")
            assert (
                dashboard.run("sql", "select count(*) from reporting.visited_places", "--csv").stdout == "count\n10\n"
            )
    finally:
        town.run("access", "--hide-people")
    assert readable == {each.name for each in relations if each.schema == "reporting"} != set()


def test_the_analyst_reads_all_but_the_vault_and_writes_only_the_sandbox(town):
    relations = town.rows(RELATIONS)
    with logged_in(town, "analyst") as analyst:
        assert {each.schema for each in relations if not may(analyst, f"table {each.name}")} == {"vault"}
        assert may(analyst, "create view sandbox.mine as select * from analytics.stays")
        assert "only the workspace's owner can build" in analyst.attempt("build").stderr
        assert "only the workspace's owner" in analyst.attempt("url", "--role", "loader").stderr
        writable = "select has_table_privilege(%s::oid, 'insert, update, delete, truncate, trigger')"
        oids = {each.name: town.value("select %s::regclass::oid", each.name) for each in relations}
        assert [name for name, oid in oids.items() if analyst.value(writable, oid)] == []


def test_functions_with_the_owners_rights_fix_their_search_path_and_take_no_sql(town):
    careless = """
        select proname from pg_proc
        where pronamespace = 'wayfix'::regnamespace and prosecdef and (
            not coalesce('search_path=pg_catalog, pg_temp' = any(proconfig), false)
            or prosrc ~* '\\m(execute|query_to_xml|pgr_\\w+)\\M'
        )
    """
    assert town.rows(careless) == []


def test_the_loader_loads_but_reads_no_ones_records(case):
    fixes = case.write("fixes.csv", an_hour_at(13.4, 52.5))
    logbook = case.write("log.csv", "experiment,device,start,end\none,phone,2024-03-04T10:00Z,2024-03-04T11:00Z\n")
    subjects = case.write("subjects.csv", "subject,home_lat,home_lon\nann,52.5,13.4\n")
    with logged_in(case, "loader") as loader:
        loader.run("load", fixes, "--subject", "ann", "--device", "phone")
        loader.run("load", logbook, subjects)
        assert not any(may(loader, f"table raw.{table}") for table in ("fixes", "subject_details", "provider_visits"))
        assert "permission denied" in loader.attempt("unload", "1").stderr
    assert case.value("select count(*) from raw.fixes") == 60


def test_people_are_hidden_until_the_owner_shows_them(town):
    with logged_in(town, "dashboard") as dashboard:
        assert dashboard.rows("table reporting.visited_places") == []
        assert "wayfix access --show-people" in dashboard.value("select notice from reporting.access_status")
        [plan] = dashboard.value("explain (format json) select * from reporting.visited_places where lon > 13.5")
        assert "Plans" not in plan["Plan"]
        town.run("access", "--show-people")
        assert len(dashboard.rows("table reporting.visited_places")) == 10
        town.run("access", "--hide-people")
        assert dashboard.rows("table reporting.visited_places") == []


def test_groups_need_enough_subjects_not_devices(town):
    areas = "select lon, n_subjects from reporting.busy_areas order by lon"
    with logged_in(town, "dashboard") as dashboard:
        assert dashboard.rows(areas) == [(13.405, 5)]
        # A condition that fails on the hidden group would show that it exists.
        assert dashboard.rows("select 1 from reporting.busy_areas where 1 / (n_subjects - 4) = 1") == [(1,)]
        [plan] = dashboard.value("explain (format json) select * from reporting.busy_areas where n_stays = 77")
        assert "77" not in json.dumps([each.get("Filter") for each in plan["Plan"]["Plans"]])
        town.run("access", "--min-subjects", "4")
        assert dashboard.rows(areas) == [(13.405, 5), (13.505, 4)]
        town.run("access", "--min-subjects", "5")


def test_every_reporting_view_is_a_barrier_and_names_nobody(town):
    for (name,) in town.rows("select oid::regclass::text from pg_class where relnamespace = 'reporting'::regnamespace"):
        assert town.value("select reloptions from pg_class where oid = %s::regclass", name) == ["security_barrier=true"]
        assert town.rows(f"select 1 from {name} as shown where shown::text ~ '(person|phone) \\d|\\d\\.csv'") == []


@pytest.mark.parametrize(
    ("shows", "column"),
    [("open", "1 as origin_lon"), ("open", "st_point(1, 2) as spot"), ("open", "1 as device"), ("groups", "1 subject")],
)
def test_a_view_that_shows_more_than_it_says_is_refused(db, shows, column):
    db.connection.execute(f"create view reporting.careless as select {column}")
    with pytest.raises(psycopg.errors.InvalidTableDefinition, match="may not have the columns"):
        db.rows("select wayfix._guard_reporting_view('reporting.careless', %s)", shows)


@pytest.mark.parametrize("role", ROLES)
def test_a_role_cannot_enter_another_workspace(town, case, role):
    with pytest.raises(psycopg.OperationalError, match="permission denied for database"):
        psycopg.connect(make_conninfo(url_of(town, role), dbname=case.connection.info.dbname))


@pytest.mark.parametrize("options", [[], ["--no-owner", "--no-acl"]])
def test_a_restored_workspace_has_roles_of_its_own(town, databases, tmp_path, options):
    programs, dump = runtime_prefix() / "bin", tmp_path / "dump"
    subprocess.run([programs / "pg_dump", "-Fc", "-f", dump, *options, town.workspace.url()], check=True)
    with databases.cloned("template0") as url:
        subprocess.run([programs / "pg_restore", "--exit-on-error", "-d", url, dump], check=True)
        with Case(Workspace(tmp_path, url)) as copy, logged_in(copy, "dashboard") as dashboard:
            assert len(dashboard.rows("table reporting.busy_areas")) == 1
            assert not may(dashboard, "table analytics.stays")
            named = """
                select distinct refobjid::regrole::text from pg_shdepend
                where dbid = (select oid from pg_database where datname = current_database()) order by 1
            """
            assert copy.rows(named) == [(copy.value("select wayfix.role_name(%s)", role),) for role in sorted(ROLES)]
    with logged_in(town, "dashboard") as dashboard:
        assert len(dashboard.rows("table reporting.busy_areas")) == 1


def test_tcp_is_opened_on_request_for_roles_with_their_password(tmp_path):
    home = tmp_path / "made by the user"
    home.mkdir(mode=0o755)

    def wayfix(*arguments):
        result = CliRunner().invoke(main, arguments, env={"WAYFIX_HOME": str(home), "WAYFIX_DATABASE_URL": ""})
        assert result.exit_code == 0, result.output
        return result.stdout.strip()

    def refusal(url, **changes):
        with pytest.raises(psycopg.OperationalError) as refused:
            psycopg.connect(make_conninfo(url, **changes))
        return str(refused.value)

    try:
        assert "password" not in conninfo_to_dict(wayfix("url", "--role", "dashboard"))
        assert wayfix("sql", "--csv", "select current_setting('listen_addresses') = '' as closed") == "closed\nt"
        url = wayfix("url", "--role", "dashboard", "--tcp")
        assert wayfix("sql", "--csv", "show listen_addresses") == "listen_addresses\n127.0.0.1"
        assert wayfix("url", "--role", "dashboard", "--tcp") == url
        psycopg.connect(url).close()
        assert "password authentication failed" in refusal(url, password="wrong")
        assert "rejects connection" in refusal(url, user="wayfix")
        assert "no pg_hba.conf entry" in refusal(url, dbname="postgres")
        psycopg.connect(wayfix("url", "--role", "dashboard", "--tcp", "--new-password")).close()
        assert "password authentication failed" in refusal(url)
        assert [path.name for path in [home, *home.iterdir()] if path.stat().st_mode & 0o077] == []
        wayfix("access", "--close-tcp")
        assert wayfix("sql", "--csv", "select current_setting('listen_addresses') = '' as closed") == "closed\nt"
    finally:
        wayfix("stop")


def test_an_analysts_view_is_put_back_with_the_analysts_rights(case):
    case.connection.execute("select wayfix._shape('analytics.mart', 'table', 'select 1 as a')")
    case.connection.execute("select wayfix._grant_on_built('analytics.mart')")
    with logged_in(case, "analyst") as analyst:
        analyst.connection.execute("""
            create domain sandbox.noted as integer check (set_config('test.ran_as', current_user, false) <> '');
            create view sandbox.mine as select a, '{1}'::sandbox.noted[] as noted from analytics.mart
        """)
        case.connection.execute("select wayfix._shape('analytics.mart', 'table', 'select 1 as a, 2 as b')")
        assert analyst.rows("table sandbox.mine") == []
    assert case.value("select current_setting('test.ran_as') = wayfix.role_name('analyst')")
