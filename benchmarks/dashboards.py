"""Times the query of every chart and filter, as the dashboard role, on marts the size of 100 million fixes.

Such a build takes too long for a benchmark, so the demo's phone and van are copied within its marts. The copies have
every row, but no packed tracks: a chart unpacks only those of the device that it shows.
"""

import time

import psycopg

from benchmarks.harness import Bench
from wayfix.access import role_url
from wayfix.dashboards.definition import read_dashboards
from wayfix.dashboards.queries import opening_queries

COPIED = "device_id in (select device_id from raw.devices where device in ('android-phone', 'courier-van'))"
# What the reporting views read that has rows for each device.
TABLES = [
    *(f"analytics.{name}" for name in ("tracks", "stays", "legs", "places", "matched_routes", "trip_rhythms")),
    *(f"intermediate.int_{name}" for name in ("days_recorded", "tracks_predicted")),
    *(f"intermediate.int_{name}" for name in ("episodes_dated", "devices_summarised")),
]
COPIED_VALUES = """
    select string_agg(
        case
            when attname in ('subject_id', 'device_id') then attname || ' + 1000 * copy'
            when attname in ('subject', 'device') then attname || ' || copy'
            when attname ~ '_id$' and typname = 'int8' then format('hashint8extended(%%s, copy)', attname)
            when typname ~ '^(_|geometry|bytea)' then 'null'
            else quote_ident(attname)
        end, ', ' order by attnum
    )
    from pg_attribute join pg_type on pg_type.oid = atttypid
    where attrelid = %s::regclass and attnum > 0
"""


def run(bench: Bench) -> None:
    with bench.workspace() as workspace:
        bench.record("The demo, from nothing to its report", f"{bench.wayfix(workspace, 'demo'):.0f} s")
        with workspace.connect() as connection:
            bench.record("Marts that the charts read", _enlarge(connection, bench.sized(100_000_000)))
        with psycopg.connect(role_url(workspace, "dashboard"), autocommit=True) as login:
            for key, dashboard in read_dashboards().items():
                times_ms = {title: _best_ms(login, query) for title, query in opening_queries(login, dashboard).items()}
                slowest = max(times_ms, key=times_ms.__getitem__)
                bench.record(f"{dashboard.title}: slowest", f"{times_ms[slowest]:.0f} ms ({slowest})", "under 1 s")
                if key == "day":
                    day_ms = max(times_ms[chart.title] for chart in dashboard.charts)
                    bench.record("One device's day, a fix every 5 minutes", f"{day_ms:.0f} ms", "under 100 ms")


def _enlarge(connection: psycopg.Connection, n_fixes: int) -> str:
    [(per_copy,)] = connection.execute(f"select sum(n_fixes) from analytics.tracks where {COPIED}")
    copies = f"generate_series(1, {n_fixes // per_copy}) as copy"
    connection.execute(
        f"insert into raw.subjects (subject_id, subject) select subject_id + 1000 * copy, subject || copy "
        f"from raw.subjects join raw.devices using (subject_id), {copies} where {COPIED}"
    )
    for table in ["raw.devices", *TABLES]:
        [(values,)] = connection.execute(COPIED_VALUES, [table])
        connection.execute(f"insert into {table} select {values} from {table}, {copies} where {COPIED} order by copy")
        connection.execute(f"vacuum analyze {table}")
    [(fixes, devices, days, stays)] = connection.execute(
        "select sum(n_fixes), count(distinct device_id), count(*), (select count(*) from analytics.stays) "
        "from analytics.tracks"
    )
    return f"{fixes:,} fixes, {devices:,} devices, {days:,} device days, {stays:,} stays"


def _best_ms(connection: psycopg.Connection, query: str) -> float:
    times_ms = []
    for _ in range(3):
        started = time.perf_counter()
        connection.execute(query, prepare=False).fetchall()
        times_ms.append(1000 * (time.perf_counter() - started))
    return min(times_ms)
