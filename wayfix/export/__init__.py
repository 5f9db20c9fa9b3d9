"""A query's result as a file that other programs open. Rows stream through, so memory does not grow with them."""

from typing import IO

import psycopg

from wayfix.errors import WayfixError
from wayfix.export import kml, tables
from wayfix.export.query import Query

# Planning a query locks all that it reads, also through views. The dashboard role may not ask what is behind.
_MARTS_READ = """
    select distinct nspname || '.' || relname
    from pg_locks join pg_class on pg_class.oid = relation join pg_namespace on pg_namespace.oid = relnamespace
    where pid = pg_backend_pid() and nspname in ('analytics', 'reporting') and relkind in ('r', 'p', 'v')
        and has_schema_privilege('wayfix', 'usage')
    order by 1
"""


def export(
    connection: psycopg.Connection, text: str, file: IO[bytes], format_name: str, radius: str | None = None
) -> int:
    """Returns the number of rows. `radius` names the column of KML's circles."""
    with connection.transaction():
        connection.execute("set local timezone = 'UTC'; set local datestyle = 'ISO'; set local extra_float_digits = 1")
        query = Query(connection, text)
        _require_current_marts(connection)
        if format_name == "kml":
            kml.write(query, file, radius)
        else:
            {"csv": tables.write_csv, "geojson": tables.write_geojson, "parquet": tables.write_parquet}[format_name](
                query, file
            )
        return query.n_rows


def _require_current_marts(connection: psycopg.Connection) -> None:
    """A file without the latest load, or with an unloaded one, would pass for the whole evidence."""
    for (mart,) in connection.execute(_MARTS_READ).fetchall():
        if connection.execute("select where wayfix._is_behind(%s)", [mart]).rowcount:
            raise WayfixError(f"{mart} is behind the loaded files: run `wayfix build` first")
