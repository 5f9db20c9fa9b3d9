"""The files, settings and software that the report rests on."""

from importlib.metadata import version
from typing import Any

from wayfix.report.formats import count, instant
from wayfix.report.reader import Reader
from wayfix.report.tables import Column, table

TITLE = "Files and settings"
ORDER = 100

FILES = [
    Column("file", "File"),
    Column("sha256", "SHA-256"),
    Column("format", "Format"),
    *(
        Column(f"n_{outcome}", outcome.capitalize(), count, "Records")
        for outcome in ("read", "loaded", "rejected", "unused")
    ),
    Column("remarks", "Options and remarks"),
    Column("loaded_at", "Loaded", instant),
]
SETTINGS = [
    Column("setting", "Setting"),
    Column("value", "Value"),
    Column("default_value", "Default"),
    Column("meaning", "Meaning"),
]


def content(reader: Reader) -> dict[str, Any]:
    files = reader.rows("""
        select *, concat_ws(': ', path, member) as file, nullif(concat_ws('. ',
            (select string_agg(key || ' = ' || value, ', ' order by key) from jsonb_each_text(options)),
            reasons, note, 'Archive SHA-256 ' || archive_sha256
        ), '') as remarks
        from analytics.loads order by load_id
    """)
    return {
        "files": table(files, FILES),
        "settings": table(reader.rows("select * from analytics.settings order by setting"), SETTINGS),
        "wayfix_version": version("wayfix"),
        "server": reader.rows("""
            select wayfix.code_version() as code, split_part(version(), ' ', 2) as postgresql,
                public.postgis_lib_version() as postgis, public.pgr_version() as pgrouting
        """)[0],
    }
