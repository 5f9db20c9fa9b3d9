"""The demo from files to report, with every dbt test, and the report in a real browser."""

import pkgutil
import re
import shutil

import psycopg
import pytest
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from wayfix.build import run_dbt
from wayfix.cli import main
from wayfix.dashboards.definition import read_dashboards
from wayfix.dashboards.queries import opening_queries
from wayfix.dashboards.source import read_views
from wayfix.report import sections
from wayfix.simulate import experiment
from wayfix.sql_reference import PAGE as REFERENCE

HOSTILE = "</script><img src=x onerror=alert(1)>"
PAGES_WITH_SQL = [
    page
    for page in sorted(REFERENCE.parent.glob("*.md"))
    if page != REFERENCE and page.name != "development.md" and "```sql" in page.read_text(encoding="utf-8")
]


@pytest.fixture(scope="module")
def demo(new_case):
    with new_case() as case:
        case.printed = case.run("demo").stdout
        yield case


@pytest.fixture
def dashboard_role(demo):
    with psycopg.connect(demo.run("url", "--role", "dashboard").stdout.strip(), autocommit=True) as login:
        yield login


def test_the_simulated_errors_come_back(demo):
    fixes = experiment.simulate().fixes
    expected = fixes.assign(is_hit=fixes["error_m"] < fixes["accuracy_m"]).groupby("configuration")
    for name, own in expected:
        found = demo.row("select * from analytics.accuracy_by_configuration where configuration = %s", name)
        assert found.n_fixes == len(own)
        assert found.hit_rate == pytest.approx(own["is_hit"].mean(), abs=0.003)
        assert found.median_error_m == pytest.approx(own["error_m"].median(), rel=0.005)
        assert found.hit_rate_low < experiment.CONFIGURATIONS[name].hit_rate < found.hit_rate_high
        assert f"{found.hit_rate:.3f}" in demo.printed


def test_only_the_two_phones_have_hit_rates(demo):
    assert {device for (device,) in demo.rows("select distinct device from analytics.fix_errors")} == set(
        experiment.PHONES
    )


def test_every_analysis_has_results(demo):
    marts = demo.rows(
        "select relname from pg_class where relnamespace = 'analytics'::regnamespace and relkind in ('r', 'v')"
    )
    empty = {name for (name,) in marts if not demo.value(f"select exists (select from analytics.{name})")}
    # These only list kinds of record that the demo's files lack.
    assert empty <= {"activity_records", "mode_labels", "provider_trips", "provider_visits", "wifi_observations"}
    written = re.findall(r'<section id="(\w+)"', (demo.workspace.home / "report.html").read_text())
    assert set(written) == {module.name for module in pkgutil.iter_modules(sections.__path__)}


@pytest.mark.parametrize("page", PAGES_WITH_SQL, ids=lambda page: page.name)
def test_the_manuals_sql_runs(demo, page):
    for example in re.findall(r"```sql\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        with demo.connection.transaction(force_rollback=True):
            demo.connection.execute(example.encode())


def test_the_dashboard_role_can_export(demo):
    login = {"WAYFIX_DATABASE_URL": demo.run("url", "--role", "dashboard").stdout.strip()}
    result = CliRunner().invoke(main, ["export", "reporting.hit_rates"], env=demo.environment | login)
    assert "Wi-Fi" in result.stdout, result.output


def test_no_reporting_view_is_empty_or_has_a_special_type(dashboard_role):
    plain = r"text|boolean|smallint|integer|bigint|numeric|double precision|date|timestamp with time zone"
    views = read_views(dashboard_role)
    assert len(views) > 15
    for name, view in views.items():
        assert dashboard_role.execute(f"select from reporting.{name} limit 1").rowcount, name
        assert all(re.fullmatch(plain, column.type) for column in view.columns.values()), name


@pytest.mark.parametrize("key", read_dashboards())
def test_no_chart_is_empty_or_reads_all_fixes(dashboard_role, key):
    for title, query in opening_queries(dashboard_role, read_dashboards()[key]).items():
        columns = zip(*dashboard_role.execute(query).fetchall(), strict=True)
        assert {any(value is not None for value in column) for column in columns} == {True}, title
        [(plan,)] = dashboard_role.execute(f"explain (format json) {query}")
        assert not re.search("'Seq Scan'[^{]*'Relation Name': '(fixes|int_fixes_located)'", str(plan)), title


def test_the_views_of_days_add_up_to_the_marts(demo):
    usable = "select count(*) from analytics.fixes where kind = 'measured' and is_usable and not is_reference"
    assert demo.value("select count(*) from reporting.day_fixes") == demo.value(usable)
    assert demo.value("select sum(n_fixes) from reporting.device_days") == demo.value(usable)
    assert demo.value("select sum(length_m) from reporting.daily_travel") == pytest.approx(
        demo.value("select sum(length_m) from analytics.legs")
    )
    # The phone is at home at both midnights of 5 March 2024.
    first, *_, last = demo.rows(
        "select * from reporting.day_episodes where device = 'android-phone' and day = '2024-03-05' order by started_at"
    )
    assert (first.started_at.day, first.place, last.ended_at.day, last.place) == (4, "home", 6, "home")


def test_no_view_can_mix_the_rows_of_two_builds(demo):
    """Tables are refilled one by one. Merges are safe, since each says from which load it holds."""
    tables_of_views = demo.rows("""
        with recursive reads (view_oid, relation) as (
            select oid, oid from pg_class
            where relnamespace::regnamespace::text in ('analytics', 'reporting') and relkind = 'v'
            union
            select view_oid, refobjid
            from reads join pg_rewrite on ev_class = relation join pg_depend on objid = pg_rewrite.oid
            where classid = 'pg_rewrite'::regclass and refclassid = 'pg_class'::regclass
        )
        select view_oid::regclass::text, array_agg(relname::text)
        from reads join pg_class on oid = relation
        where relkind = 'r' and relnamespace::regnamespace::text in ('analytics', 'intermediate')
            and relname <> 'int_fixes_merged'
        group by view_oid
    """)
    assert len(tables_of_views) > 30
    assert {view: tables for view, tables in tables_of_views if len(tables) > 1} == {}


def test_no_clock_offset_is_invented(demo):
    assert {verdict for (verdict,) in demo.rows("select verdict from analytics.clock_offsets")} == {
        "in_step",
        "inconclusive",
    }


def test_every_dbt_test_passes_and_the_sources_are_fresh(demo):
    run_dbt(demo.workspace, demo.connection, ["test", "--quiet"])
    run_dbt(demo.workspace, demo.connection, ["source", "freshness", "--quiet", "--warn-error"])


def test_everything_public_is_described(demo):
    undescribed = demo.rows("""
        select oid::regclass::text from pg_class
        where relnamespace::regnamespace::text in ('analytics', 'reporting') and relkind in ('r', 'v')
            and coalesce(obj_description(oid), '') = ''
        union all
        select attrelid::regclass || '.' || attname from pg_attribute join pg_class on oid = attrelid
        where relnamespace::regnamespace::text in ('analytics', 'reporting') and relkind in ('r', 'v') and attnum > 0
            and col_description(attrelid, attnum) is null
        union all
        select oid::regproc::text from pg_proc
        where pronamespace = 'wayfix'::regnamespace and proname !~ '^_' and obj_description(oid) is null
    """)
    assert undescribed == []


def test_the_demo_keeps_out_of_a_real_case(case):
    case.run("load", case.write("real.csv", "time,lat,lon\n2024-05-01T10:00:00Z,52,4"))
    assert "holds real evidence" in case.attempt("demo").stderr
    assert case.value("select count(*) from raw.loads") == 1
    assert "run `wayfix build` first" in case.attempt("report").stderr


def test_the_report_of_a_case_says_what_it_rests_on(demo, case, tmp_path):
    demo.run("model", "export", tmp_path / "model.json")
    case.run("model", "import", tmp_path / "model.json")
    rows = [f"2024-05-01T10:{minute:02}Z,52,4" for minute in range(30)]
    case.run("load", case.write("paths.csv", "\n".join(["time,lat,lon,kind", *(f"{row},path" for row in rows)])))
    case.run("load", case.write("mocked.csv", f"time,lat,lon,mock\n{rows[0]},true\n{rows[1]},false"))
    case.run("build")
    case.run("report", "-o", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Checks on the ground truth" not in page
    assert "not measured on this case" in page
    assert "paths: main places from processed path points" in page
    assert re.search(r"mock location or no fix</t[dh]>\s*<td[^>]*>1<", page)


def test_the_report_in_a_browser(demo, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    demo.connection.execute("update analytics.loads set path = %s", [HOSTILE])
    demo.connection.execute(
        "update intermediate.int_fixes_located set experiment = %s where experiment = 'run-02'", [HOSTILE]
    )
    report = tmp_path / "report.html"
    demo.run("report", "-o", report)
    assert report.stat().st_mode & 0o077 == 0

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        requests, faults = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.goto(report.as_uri())

        gps = demo.row("select * from analytics.accuracy_by_configuration where configuration = 'GPS'")
        assert f"{gps.hit_rate:.1%}" in page.locator("#accuracy tr", has_text="GPS").nth(1).inner_text()
        assert page.locator("#accuracy svg").first.locator("text", has_text="68%").count() == 1
        assert demo.value("select min(sha256) from raw.loads") in page.inner_text("#provenance")
        assert "simulated data" in page.inner_text("header")
        assert HOSTILE in page.inner_text("#provenance")
        assert page.locator("img").count() == 0

        figure = page.locator("#positions figure")
        pictures = []
        for act in (
            lambda: figure.get_by_label("View").select_option(index=1),
            lambda: figure.get_by_role("button", name="+").click(),
            lambda: figure.get_by_label("True position").uncheck(),
        ):
            act()
            pictures.append(figure.locator("canvas").evaluate("canvas => canvas.toDataURL()"))
        assert len(set(pictures)) == 3
        assert HOSTILE in figure.locator("option").nth(1).inner_text()
        assert (requests, faults) == ([report.as_uri()], [])
