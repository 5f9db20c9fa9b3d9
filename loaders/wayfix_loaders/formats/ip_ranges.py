"""Lists that place blocks of IP addresses: GeoLite2's blocks, DB-IP, IP2Location, and plain tables."""

import ipaddress
import re

import numpy as np
import pyarrow as pa

from wayfix_loaders.fixes import position_problems
from wayfix_loaders.load import Load
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import Format, TableFormat
from wayfix_loaders.signals import columns as common
from wayfix_loaders.source import Source
from wayfix_loaders.tabular.delimited import text_table
from wayfix_loaders.tabular.header import METRES, Header
from wayfix_loaders.tabular.table import Table

_NETWORK = ("network", "cidr", "subnet", "prefix")
_FIRST = ("ipstart", "startip", "ipfrom", "firstip", "iprangestart")
_LAST = ("ipend", "endip", "ipto", "lastip", "iprangeend")
# DB-IP and IP2Location have no header, and agree on these columns.
_HEADERLESS = ["ip_start", "ip_end", "", "", "", "city", "lat", "lon"]
_CELL = r'(?:"[^"\r\n]*"|[^",\r\n]*)'
_HEADERLESS_ROW = re.compile(
    rf'\s*(?:"?(?:[\d.]+|[\da-f]*:[\da-f:.]+)"?,){{2}}"?(?:[A-Z]{{2}}|-)"?,(?:{_CELL},){{3}}"?-?[\d.]+"?,"?-?[\d.]+"?'
    rf"(?P<more>(?:,{_CELL}){{0,20}})(?:[\r\n]|$)"
)


def _detect(header: Header, options: LoadOptions) -> bool:
    has_block = header.has(*_NETWORK) or (header.has(*_FIRST) and header.has(*_LAST))
    return has_block and common.position_columns(header) is not None and not common.has_time(header)


def _read(load: Load, table: Table) -> None:
    header, positions = table.header, common.Positions(load)
    network, first, last = (header.find(*names) for names in (_NETWORK, _FIRST, _LAST))
    # MaxMind's accuracy_radius is in kilometres.
    accuracy, factor = header.find_measure(("accuracy", "radius"), METRES) or (header.find("accuracyradius"), 1000.0)
    for rows in table:
        lon, lat = positions.of(rows)
        written = zip(*(rows.text(column).to_pylist() for column in (network, first, last)), strict=True)
        blocks = [_blocks(*cells) for cells in written]
        n_blocks = np.array([len(each) for each in blocks])
        is_unplaced = ((lon == 0) & (lat == 0)) | ~rows.is_filled((common.position_columns(header) or [None])[0])
        load.pass_over("a block that the list does not place", int(is_unplaced.sum()))
        problems = {"no readable block of addresses": n_blocks == 0, **position_problems(lon, lat)}
        is_sound = load.reject_where(rows.record_numbers, {why: has & ~is_unplaced for why, has in problems.items()})
        owners = np.repeat(np.arange(len(rows)), n_blocks)
        columns = {
            "record_number": rows.record_numbers[owners],
            "network": pa.array([block for each in blocks for block in each], pa.string()),
            "lon": lon[owners],
            "lat": lat[owners],
            "accuracy_m": common.within(rows.numbers(accuracy) * factor, 1e-3, 4e7)[owners],
            "place": rows.text(header.find("place", "city", "cityname")).take(owners),
        }
        is_kept = (is_sound & ~is_unplaced)[owners]
        load.write("ip_ranges", columns, n_records=np.diff(owners, prepend=-1) > 0, where=is_kept)
    table.note_unused_columns()


def _blocks(network: str | None, first: str | None, last: str | None) -> list[str]:
    """The CIDR blocks that cover exactly a row's addresses. None if it is unreadable."""
    try:
        if network:
            return [str(ipaddress.ip_network(network))]
        return [str(block) for block in ipaddress.summarize_address_range(_address(first), _address(last))]
    except (ValueError, TypeError):
        return []


def _address(text: str | None) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    address = ipaddress.ip_address(int(text) if text and text.isdecimal() else text or "")
    # IP2Location's IPv6 lists hold IPv4 as ::ffff:a.b.c.d.
    return getattr(address, "ipv4_mapped", None) or address


def _read_headerless(load: Load, source: Source) -> None:
    row = _HEADERLESS_ROW.match(source.head_text)
    n_more = len(re.findall(f",{_CELL}", row["more"] if row else ""))
    _read(load, text_table(load, source, _HEADERLESS + [""] * n_more))


FORMATS = [
    TableFormat("ip_ranges", _detect, _read, order=45),
    Format("ip_ranges_csv", lambda source: _HEADERLESS_ROW.match(source.head_text) is not None, _read_headerless),
]
