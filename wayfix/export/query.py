"""The columns of a user's query, and its rows as batches of text."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import psycopg
import pyarrow as pa
import pyarrow.csv
from psycopg import sql

from wayfix.errors import WayfixError

NUMBER_TYPES = ("int2", "int4", "int8", "float4", "float8", "numeric")

_BATCH_BYTES = 2 << 20
_RELATION = re.compile(r"(?i)([a-z_]\w*\.)?[a-z_]\w*")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    # How expressions refer to it. A user's names can repeat or hold anything.
    alias: str

    @property
    def is_spatial(self) -> bool:
        return self.type in ("geometry", "geography")

    @property
    def in_degrees(self) -> str:
        shape = f"{self.alias}::geometry"
        return f"case when st_srid({shape}) in (0, 4326) then {shape} else st_transform({shape}, 4326) end"

    @property
    def as_text(self) -> str:
        return f"st_astext({self.alias})" if self.is_spatial else self.alias


class Query:
    def __init__(self, connection: psycopg.Connection, text: str) -> None:
        self._connection = connection
        self._text = re.sub(r";[\s;]*(--[^\n']*\s*)?\Z", "", text.strip())
        if relation := _RELATION.fullmatch(self._text):
            self._text = f"select * from {'' if relation[1] else 'analytics.'}{self._text}"
        # Asking for binary results selects the protocol that takes only one statement.
        probe = connection.execute(f"select * from ({self._text}\n) as exported limit 0".encode(), binary=True)
        if not (described := probe.description):
            raise WayfixError("the query has no columns")
        oids = [column.type_code for column in described]
        types: dict[int, str] = dict(
            connection.execute("select oid, typname::text from pg_type where oid = any(%s)", [oids]).fetchall()
        )
        names = _made_unique([column.name for column in described])
        self.columns = [
            Column(name, types[oid], f"c{n}") for n, (name, oid) in enumerate(zip(names, oids, strict=True))
        ]
        self.n_rows = 0

    def column(self, *names: str) -> Column | None:
        """The first of these that the query has."""
        return next((column for name in names for column in self.columns if column.name == name), None)

    def geometry(self) -> tuple[str, list[Column]]:
        """An expression for each row's shape in degrees, and the columns that are left to describe it."""
        if spatial := next((column for column in self.columns if column.is_spatial), None):
            return spatial.in_degrees, [column for column in self.columns if column != spatial]
        numbers = {column.name.lower(): column.alias for column in self.columns if column.type in NUMBER_TYPES}
        pairs = [("lon", "lat"), ("longitude", "latitude")]
        pairs += [(name, name.removesuffix("lon") + "lat") for name in numbers if name.endswith("_lon")]
        for lon, lat in ((numbers[lon], numbers[lat]) for lon, lat in pairs if lon in numbers and lat in numbers):
            return f"case when abs({lon}) <= 360 and abs({lat}) <= 90 then st_point({lon}, {lat}) end", self.columns
        raise WayfixError("the query has no position: select a geometry, or the columns lon and lat")

    def quoted(self, name: str) -> str:
        return sql.Identifier(name).as_string(self._connection)

    def batches(self, expressions: list[str]) -> Iterator[list[pa.Array]]:
        """The expressions' values as PostgreSQL writes them."""
        aliases = ", ".join(column.alias for column in self.columns)
        select = f"select {', '.join(expressions)} from ({self._text}\n) as exported ({aliases})"
        rows = bytearray()
        with self._connection.cursor().copy(f"copy ({select}) to stdout (format csv)".encode()) as copy:
            for row in copy:
                rows += row
                if len(rows) > _BATCH_BYTES:
                    yield self._columns_of(rows, len(expressions))
                    rows = bytearray()
        if rows:
            yield self._columns_of(rows, len(expressions))

    def _columns_of(self, rows: bytearray, width: int) -> list[pa.Array]:
        names = [str(column) for column in range(width)]
        table = pyarrow.csv.read_csv(
            # The skipped line keeps a value's leading U+FEFF from being taken for a byte order mark.
            pa.py_buffer(b"-\n" + rows),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=1, use_threads=False, block_size=len(rows) + 3),
            pyarrow.csv.ParseOptions(ignore_empty_lines=False, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        self.n_rows += len(table)
        return [column.combine_chunks() for column in table.columns]


def _made_unique(names: list[str]) -> list[str]:
    unique: list[str] = []
    for name in names:
        numbered = (f"{name[:58]}_{number}" for number in itertools.count(2))
        unique.append(next(new for new in numbered if new not in unique + names) if name in unique else name)
    return unique
