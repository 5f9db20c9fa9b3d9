"""Tables that load through a mapping: the one given with --mapping, or one of those in `mappings`."""

from dataclasses import replace
from functools import partial
from importlib.resources import files

from wayfix_loaders import registry
from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.mapping import MappedTable, Mapping, parse_mapping
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.tabular.header import Header
from wayfix_loaders.tabular.table import Table


def _detect_given(header: Header, options: LoadOptions) -> bool:
    if options.mapping is None:
        return False
    mapping = parse_mapping(options.mapping)
    # Half is enough, so that a misspelt column is reported rather than the table read as something else.
    return 2 * len(mapping.absent_from(header)) <= len(mapping.sources)


def _read_given(load: Load, table: Table) -> None:
    _read(parse_mapping(load.options.mapping or ""), load, table)


def _detect(mapping: Mapping, header: Header, options: LoadOptions) -> bool:
    return len(header.names) >= len(mapping.sources) and not mapping.absent_from(header)


def _read(mapping: Mapping, load: Load, table: Table) -> None:
    mapped = MappedTable(load, table, mapping)
    found = registry.table_format(mapped.header.names, replace(load.options, mapping=None))
    if found is None:
        raise BadInput(f"--mapping gives {', '.join(mapped.header.names)}, which are not the columns of a known table")
    found.read(load, mapped)


def _shipped() -> list[TableFormat]:
    saved = {file.name.removesuffix(".toml"): file for file in files("wayfix_loaders").joinpath("mappings").iterdir()}
    mappings = {name: parse_mapping(file.read_text("utf-8")) for name, file in saved.items()}
    # A layout can contain another, so the widest is tried first.
    widest_first = sorted(mappings.items(), key=lambda entry: -len(entry[1].sources))
    return [
        TableFormat(name, partial(_detect, mapping), partial(_read, mapping), order=10 + rank)
        for rank, (name, mapping) in enumerate(widest_first)
    ]


FORMATS = [TableFormat("mapped", _detect_given, _read_given, order=0), *_shipped()]
