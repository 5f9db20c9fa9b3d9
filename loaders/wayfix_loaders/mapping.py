"""A saved column mapping: it turns someone else's table into one with wayfix's own column names."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from datetime import tzinfo
from functools import lru_cache

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.tabular.header import Header, key
from wayfix_loaders.tabular.table import Rows, Table
from wayfix_loaders.values.text import mask, matches, without_placeholders
from wayfix_loaders.values.times import TimeReader


class Mapping(msgspec.Struct, forbid_unknown_fields=True):
    columns: dict[str, str]
    constants: dict[str, str | int | float] = {}
    only: dict[str, list[str | int]] = {}
    missing: list[str | int | float] = []
    hexadecimal: list[str] = []
    timezone: str | None = None
    date_order: str | None = None

    @property
    def sources(self) -> set[str]:
        """The columns that a table must have."""
        return {*self.columns.values(), *self.only}

    def absent_from(self, header: Header) -> list[str]:
        return sorted(name for name in self.sources if not header.has(key(name)))


@lru_cache(16)
def parse_mapping(text: str) -> Mapping:
    try:
        mapping = msgspec.convert(tomllib.loads(text), Mapping)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"--mapping is not a valid mapping ({str(error)[:200]})") from error
    if not mapping.columns:
        raise BadInput("--mapping has nothing under [columns]")
    if unknown := sorted(set(mapping.hexadecimal) - mapping.columns.keys()):
        raise BadInput(f"--mapping calls {unknown[0]!r} hexadecimal, which is not a name under [columns]")
    return mapping


class _MappedHeader(Header):
    def __init__(self, names: list[str], zones: list[tzinfo | None]) -> None:
        super().__init__(names)
        self._zones = dict(enumerate(zones))

    def zone(self, column: int) -> tzinfo | None:
        return self._zones.get(column)


class MappedTable(Table):
    """The mapped columns of a table, then the constants."""

    def __init__(self, load: Load, table: Table, mapping: Mapping) -> None:
        if absent := mapping.absent_from(table.header):
            raise BadInput(f"lacks the columns {', '.join(map(repr, absent))} that --mapping names")
        names = [*mapping.columns, *mapping.constants]
        super().__init__(load, names, (), table.decimal_mark)
        self._table = table
        self._mapping = mapping
        self._sources = {name: _column(table, name) for name in mapping.sources}
        self.header = _MappedHeader(
            names, [table.header.zone(self._sources[name]) for name in mapping.columns.values()]
        )
        options = load.options
        timezone, date_order = options.timezone or mapping.timezone, options.date_order or mapping.date_order
        self.time_reader = TimeReader(replace(options, timezone=timezone, date_order=date_order))

    def __iter__(self) -> Iterator[Rows]:
        for rows in self._table:
            for name, values in self._mapping.only.items():
                wanted = pa.array([str(value).lower() for value in values], pa.string())
                is_wanted = mask(pc.is_in(pc.utf8_lower(rows.text(self._sources[name])).fill_null(""), wanted))
                self._load.pass_over(f"left out by the mapping's choice of {name}", int((~is_wanted).sum()))
                rows = rows.where(is_wanted)
            if len(rows):
                columns = [self._cells(rows, name) for name in self._mapping.columns]
                columns += [pa.repeat(value, len(rows)) for value in self._mapping.constants.values()]
                yield Rows(self, rows.record_numbers, columns)

    def place(self, record_number: int) -> str:
        return self._table.place(record_number)

    def note_unused_columns(self) -> None:
        """Columns that the mapping leaves out are no surprise, but one that it names in vain is a slip."""
        has_loaded = self._load.n_read > self._load.rejected.total() + self._load.unused.total()
        if has_loaded and (names := self.header.unused_names()):
            raise BadInput(f"--mapping gives {', '.join(map(repr, names))}, which this kind of table does not have")

    def _cells(self, rows: Rows, name: str) -> pa.Array:
        column = self._sources[self._mapping.columns[name]]
        cells = rows.cells(column)
        if self._mapping.missing:
            words = pa.array([str(value).lower() for value in self._mapping.missing])
            is_missing = mask(pc.is_in(pc.utf8_lower(rows.text(column)), words))
            # Programs write -999 as -999.0 in a column that has gaps.
            is_missing |= mask(pc.is_in(pc.replace_substring_regex(rows.text(column), r"[.,]0+$", ""), words))
            cells = pc.if_else(pa.array(is_missing), None, cells)
        return self._marked_hexadecimal(rows, name, cells) if name in self._mapping.hexadecimal else cells

    def _marked_hexadecimal(self, rows: Rows, name: str, cells: pa.Array) -> pa.Array:
        digits = pc.replace_substring_regex(without_placeholders(cells), r"^0[xX]|[.,]0+$", "")
        digits = pc.if_else(pc.equal(digits, "-1"), None, digits)
        if (is_other := mask(digits.is_valid()) & ~matches(digits, r"(?i)^[0-9a-f]{1,15}$")).any():
            row = int(is_other.argmax())
            raise BadInput(
                f"{self.place(rows.record_numbers[row])}: {name} {str(cells[row])[:40]!r} is not hexadecimal"
            )
        return pc.binary_join_element_wise("0x", digits, "")


def _column(table: Table, name: str) -> int:
    # Names that differ only in punctuation, such as "Cell" and "Cell #", are told apart by an exact spelling.
    if table.header.names.count(name) == 1:
        return table.header.names.index(name)
    return table.header.find(key(name)) or 0
