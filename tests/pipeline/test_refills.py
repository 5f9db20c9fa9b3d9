"""Incremental builds, and what they must leave alone."""

import json

import psycopg
import pytest

SPINE = ("--select", "+marts.accuracy", "+marts.evidence")
MARTS = ("fixes", "fix_origins", "tracks", "fix_errors", "truth_coverage", "accuracy_by_configuration", "clock_offsets")


def load(case, name, device, seconds, *options, radius="10"):
    lines = [f"2024-05-01T10:00:{second:02}Z,52,{4 + second / 1e4},{radius}" for second in seconds]
    path = case.write(f"{name}.csv", "\n".join(["time,lat,lon,accuracy_m", *lines]))
    case.run("load", path, "--device", device, *options)


def snapshot(case):
    return {mart: case.rows(f"select whole::text from analytics.{mart} as whole order by 1") for mart in MARTS}


def row_addresses(case, device):
    return case.rows("select ctid::text, xmin::text from analytics.tracks where device = %s", device)


def test_incremental_builds_equal_a_full_one_and_spare_the_rest(case):
    load(case, "first", "phone", [1, 2, 2, 3], "--subject", "anna", radius="")
    load(case, "other", "tablet", [1, 2])
    case.run("build", *SPINE)
    case.connection.execute("create view public.mine as select count(*) from analytics.tracks, analytics.fix_errors")
    untouched = row_addresses(case, "tablet")

    load(case, "second", "phone", [2, 3, 4], "--subject", "anna")
    assert case.value("select count(*) from analytics.fixes where device = 'phone'") == 4  # not built yet
    assert ("analytics.loads",) in case.rows("select * from wayfix.outdated_relations()")
    case.run("build", *SPINE)
    merged = case.rows("""
        select extract(second from fixed_at)::int, accuracy_m,
            (select count(*) from analytics.fix_origins o where o.fix_id = f.fix_id)
        from analytics.fixes as f where device = 'phone' order by 1, 2
    """)
    assert merged == [(1, None, 1), (2, 10, 2), (2, None, 1), (3, 10, 2), (4, 10, 1)]

    load(case, "truth", "receiver", [0, 10], "--subject", "anna", "--reference")
    case.run("build", "--select", "truth_coverage")  # alone, it must not take itself for up to date
    case.run("build", *SPINE)
    assert case.rows("select outcome, n_fixes from analytics.truth_coverage where device = 'phone'") == [
        ("has_truth", 5)
    ]
    assert row_addresses(case, "tablet") == untouched
    assert case.rows("select * from wayfix.outdated_relations()") == []

    incremental = snapshot(case)
    case.run("build", *SPINE, "--full-refresh")
    assert snapshot(case) == incremental
    assert row_addresses(case, "tablet") != untouched
    assert case.value("select count from public.mine") == 3 * 5


def test_a_build_that_stops_halfway_leaves_each_view_as_it_was(case):
    def rows(mart):
        return case.rows(f"select whole::text from analytics.{mart} as whole order by 1")

    load(case, "first", "phone", [1, 2, 3], radius="")
    load(case, "second", "phone", [2, 3, 4])
    case.run("build")
    before = {mart: rows(mart) for mart in ("fixes", "fix_origins", "fixes_without_truth", "fix_predictions")}
    assert [len(found) for found in before.values()] == [4, 6, 4, 4]

    lines = [f"2024-05-01T10:00:0{second}Z,52,{4 + second / 1e4},10,7" for second in (0, 1, 3)]
    case.run("load", case.write("fuller.csv", "\n".join(["time,lat,lon,accuracy,alt", *lines])), "--device", "phone")
    case.run("build", "--select", "+int_fixes_merged")
    assert {mart: rows(mart) for mart in before} == before
    case.run("build", "--select", "+fixes", "+tracks")
    assert case.rows("select altitude_m from analytics.fixes order by fixed_at") == [(7,), (7,), (None,), (7,), (None,)]
    assert all(rows(mart) == before[mart] for mart in ("fixes_without_truth", "fix_predictions"))


def test_a_logbook_name_that_fits_two_devices_is_warned_of(case):
    load(case, "first", "phone", [1, 2])
    load(case, "second", "Phone", [3, 4])
    entry = "experiment,device,start,end,configuration,transport\nrun,PHONE,2024-05-01T10:00Z,2024-05-01T11:00Z,GPS,car"
    case.run("load", case.write("logbook.csv", entry))
    printed = case.run("build", "--select", "stg_raw__devices", "logbook_devices_are_loaded").stderr
    assert "WARN 1 logbook_devices_are_loaded" in printed


def test_a_plain_build_leaves_out_only_what_no_change_reaches(case):
    load(case, "first", "phone", [1, 2, 3], "--subject", "anna")
    case.run("build")
    assert case.value("select reltuples from pg_class where oid = 'raw.fixes'::regclass") == 3
    assert "Nothing has changed" in case.run("build").stderr

    load(case, "truth", "receiver", [0, 10], "--subject", "anna", "--reference")
    assert "road_edges" not in case.run("build").stderr
    assert case.value("select n_fixes from analytics.accuracy_by_configuration") == 3
    assert case.rows("select * from wayfix.outdated_relations()") == []

    case.run("build", "--select", "int_fixes_located", "settings", "--vars", "{max_reference_gap_s: 5}")
    assert case.value("select count(*) from analytics.fix_errors") == 0
    assert "max_reference_gap_s was 5 and is back at its default" in case.run("build").stderr
    assert case.value("select count(*) from analytics.fix_errors") == 3


def test_dropped_schemas_come_back(case):
    load(case, "first", "phone", [1, 2, 3])
    case.run("build", "--select", "+tracks")
    case.connection.execute("drop schema staging, intermediate, analytics, reporting cascade")
    case.run("build", "--select", "+tracks")
    assert case.value("select n_fixes from analytics.tracks") == 3
    assert case.value("select has_schema_privilege(wayfix.role_name('dashboard'), 'reporting', 'usage')")


def test_a_lost_row_fails_the_build(case):
    load(case, "first", "phone", [1, 2, 3])
    case.connection.execute("delete from raw.fixes where record_number = 3")
    result = case.attempt("build", "--select", "int_rows_counted")
    assert result.exit_code == 1
    assert "every_record_is_accounted_for" in result.stderr.splitlines()[-1]


def refill(db, query, kind="table"):
    model = {"relation": "public.mart", "kind": kind, "query": query, "inputs": [], "indexes": [{"columns": ["a"]}]}
    flags = dict.fromkeys(["by_device", "by_content", "is_forced"], False)
    return db.value("select wayfix._refill(%s)", json.dumps(model | flags))


@pytest.mark.parametrize("new_kind", ["table", "view"])
def test_views_and_grants_survive_a_change_of_columns(db, new_kind):
    refill(db, "select 1 as a, 2 as b")
    db.connection.execute("""
        create view public.near with (security_barrier) as select a from public.mart;
        create view public.far as select a + 1 as a from public.near;
        comment on column public.far.a is 'mine';
        grant select on public.mart, public.far to pg_monitor
    """)
    refill(db, "select st_point(0, 0) as c, 5 as a", new_kind)
    assert db.row("""
        select a, col_description('public.far'::regclass, 1),
            has_table_privilege('pg_monitor', 'public.far', 'select') far,
            has_table_privilege('pg_monitor', 'public.mart', 'select') mart,
            (select reloptions from pg_class where oid = 'public.near'::regclass)
        from public.far
    """) == (6, "mine", True, True, ["security_barrier=true"])


def test_a_view_that_would_break_stops_the_change(db):
    assert refill(db, "select 1 as a, 2 as b") == "1 rows"
    db.connection.execute("create view public.mine as select b from public.mart")
    with pytest.raises(psycopg.Error, match=r"view public\.mine does not fit"), db.connection.transaction():
        refill(db, "select 1 as a")
    assert db.value("select b from public.mine") == 2
    assert refill(db, "select 1 as a, 2 as b") == "unchanged"


@pytest.mark.parametrize(
    ("truth", "n_rows", "needs_fit"),
    [("a", 100, False), ("a", 199, False), ("a", 200, True), ("a", 99, True), ("b", 100, True)],
)
def test_when_a_model_is_fitted_again(db, truth, n_rows, needs_fit):
    db.rows("""select wayfix._store_model('m', 'a', 100, '{"parameters": 1}')""")
    assert db.value("select wayfix._needs_fit('m', %s, %s)", truth, n_rows) is needs_fit
