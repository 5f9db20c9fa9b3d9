"""A query's result as a file that other programs open. Rows stream through, so memory does not grow with them."""

from typing import IO

import psycopg

from wayfix.export import kml, tables
from wayfix.export.query import Query


def export(
    connection: psycopg.Connection, text: str, file: IO[bytes], format_name: str, radius: str | None = None
) -> int:
    """Returns the number of rows. `radius` names the column of KML's circles."""
    with connection.transaction():
        connection.execute("set local timezone = 'UTC'; set local datestyle = 'ISO'; set local extra_float_digits = 1")
        query = Query(connection, text)
        if format_name == "kml":
            kml.write(query, file, radius)
        else:
            {"csv": tables.write_csv, "geojson": tables.write_geojson, "parquet": tables.write_parquet}[format_name](
                query, file
            )
        return query.n_rows
