"""The device's own fixes beside positions computed from what it heard."""

from typing import Any

from wayfix.report.formats import count, number, percent
from wayfix.report.reader import Reader
from wayfix.report.tables import Column, table

TITLE = "Independent positions"
ORDER = 35

COLUMNS = [
    Column("configuration", "Configuration"),
    Column("method", "Method"),
    Column("n_fixes", "Positions", count),
    Column("n_refused", "Refused", count),
    Column("median_error_m", "Median", number, "Error (m)"),
    Column("p95_error_m", "95%", number, "Error (m)"),
    Column("median_accuracy_m", "Median radius (m)", number),
    Column("hit_rate", "Hit rate", percent),
]


def content(reader: Reader) -> dict[str, Any] | None:
    rows = reader.rows("""
        select * from analytics.accuracy_by_method
        where configuration in (select configuration from analytics.accuracy_by_method where method <> 'device')
        order by configuration, method <> 'device', method
    """)
    return {"methods": table(rows, COLUMNS)} if rows else None
