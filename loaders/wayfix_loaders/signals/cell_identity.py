"""Which cell is meant: its numbers without placeholders, and the key that joins observations to towers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.signals.columns import SCIENTIFIC, within
from wayfix_loaders.tabular.header import key
from wayfix_loaders.tabular.table import Rows
from wayfix_loaders.values.numbers import plain_numbers
from wayfix_loaders.values.text import map_distinct, mask, matches, without_placeholders

MCC, MNC = ("mcc",), ("mnc", "net")
RADIO = ("radio", "rat", "technology", "networktype", "act")
AREA = ("area", "lac", "tac", "lactac")
# An operator's list fills one or the other, by radio.
CELL = ("eci", "nci", "cell", "cellid", "ci", "cid", "cgi", "ecgi")
ANTENNA = ("antennaid", "cellkey", "towerid", "siteid", "tower", "celltower")
ENODEB = ("enodeb", "enodebid", "enb", "enbid")
UNIT = ("unit", "pci", "psc")
ANY_IDENTITY = (*CELL, *ANTENNA, *ENODEB)

RADIOS = {
    **dict.fromkeys(("GSM", "2G", "GPRS", "EDGE", "GERAN"), "GSM"),
    **dict.fromkeys(("UMTS", "3G", "WCDMA", "UTRAN", "HSPA", "HSDPA", "HSUPA", "HSPAP", "TDSCDMA"), "UMTS"),
    **dict.fromkeys(("LTE", "4G", "EUTRAN", "LTECA", "NBIOT"), "LTE"),
    **dict.fromkeys(("NR", "5G", "5GNR"), "NR"),
    **dict.fromkeys(("CDMA", "EVDO", "1XRTT", "CDMA2000"), "CDMA"),
}
_UNKNOWN_AREAS = (0xFFFE, 0xFFFF)
_UNKNOWN_CELLS = (0xFFFF, 0xFFFFFFF, 0x7FFFFFFF, 0xFFFFFFFF)
_GLOBAL_ID = r"^(?P<mcc>[2-9]\d\d)[-_: ](?P<mnc>\d{1,3})[-_: ](?:(?P<area>\d{1,8})[-_: ])?(?P<cell>\d{1,11})$"


def identity(
    radio: pa.Array, mcc: np.ndarray, mnc: np.ndarray, area: np.ndarray, cell: np.ndarray, unit: np.ndarray
) -> dict[str, Any]:
    """The identity columns of raw.cell_towers and raw.cell_observations, from floats with NaN for absent."""
    mcc = within(mcc, 1, 999)
    # CDMA's system id stands in for the network code.
    mnc = within(mnc, 0, 32767)
    area = np.where(np.isin(area, _UNKNOWN_AREAS), np.nan, within(area, 1, 2**24 - 2))
    cell = np.where(np.isin(cell, _UNKNOWN_CELLS), np.nan, within(cell, 1, 2**36 - 2))
    has_network = ~np.isnan(mcc + mnc)
    parts = [_digits(numbers) for numbers in (np.where(has_network, mcc, np.nan), np.where(has_network, mnc, np.nan))]
    prefixes = [pc.binary_join_element_wise(part, "-", "").fill_null("") for part in (*parts, _digits(area))]
    return {
        "cell_key": pc.binary_join_element_wise(*prefixes, _digits(cell), ""),
        "radio": map_distinct(radio, lambda name: RADIOS.get(key(name).upper()), pa.string()),
        "mcc": mcc,
        "mnc": mnc,
        "area": area,
        "cell": cell,
        "unit": within(unit, 0, 1007),
    }


def identity_of(rows: Rows, spellings: Callable[[str], list[str]] = lambda name: [name]) -> dict[str, Any]:
    """The identity that a table's rows give. `spellings` selects one of several cells in a row."""
    header = rows.table.header

    def own(*names: str) -> list[int]:
        found = (header.find(*spellings(name)) for name in names)
        return [column for column in found if column is not None]

    def text(columns: list[int]) -> pa.Array:
        return pc.coalesce(*(without_placeholders(rows.cells(column)) for column in columns), rows.cells(None))

    def shared(*names: str) -> list[int]:
        return own(*names) or [column for column in [header.find(*names)] if column is not None]

    def numbers(columns: list[int], *, may_be_name: bool = False) -> np.ndarray:
        result = np.full(len(rows), np.nan)
        for column in columns:
            # 0 and -1 fill the column that does not apply.
            result = np.where((result > 0) | np.isnan(found := _integers(rows, column, may_be_name)), result, found)
        return result

    parts = {name: numbers(shared(*names)) for name, names in (("mcc", MCC), ("mnc", MNC), ("area", AREA))}
    parts["cell"] = numbers(own(*CELL), may_be_name=True)
    if controller := own("rnc", "rncid"):
        is_short = (parts["cell"] > 0) & (parts["cell"] < 0xFFFF)
        parts["cell"] += np.where(is_short, np.nan_to_num(within(numbers(controller), 0, 4095)) * 65536, 0)
    if station := own(*ENODEB):
        local = numbers(own("sector", "sectorid", "localcellid")) if np.isnan(parts["cell"]).all() else parts["cell"]
        joined = within(numbers(station), 1, 2**20) * 256 + within(local, 0, 255)
        parts["cell"] = np.where(np.isnan(joined), parts["cell"], joined)
    name = text(own(*ANTENNA))
    if np.isnan(parts["cell"]).any():
        written = text(own(*CELL))
        name = pc.coalesce(name, pc.if_else(pa.array(np.isnan(parts["cell"])), written, None))
        is_global = matches(name, _GLOBAL_ID) & np.isnan(parts["cell"])
        for part, digits in zip(parts, pc.extract_regex(name, _GLOBAL_ID).flatten(), strict=True):
            parts[part] = np.where(is_global & ~np.isnan(stated := plain_numbers(digits)), stated, parts[part])
        name = pc.if_else(pa.array(is_global | matches(name, r"^(-1|0+)$")), None, name)
    columns = identity(text(shared(*RADIO)), **parts, unit=numbers(own(*UNIT), may_be_name=True))
    # An operator's own names and numbers can be unique only within a switch, and shared by the sectors of a site.
    is_own_number = pa.array(np.isnan(columns["area"]) & np.isnan(columns["mcc"]) & (columns["cell"] < 0xFFFF))
    name = pc.if_else(is_own_number, columns["cell_key"], name)
    for scoped in ([text(shared("switch")), name], [None, text(own("sector", "sectorid"))]):
        name = pc.coalesce(pc.binary_join_element_wise(*(name if part is None else part for part in scoped), "/"), name)
    columns["cell_key"] = pc.if_else(is_own_number, name, pc.coalesce(columns["cell_key"], name))
    return columns


def _digits(numbers: np.ndarray) -> pa.Array:
    return pa.array(numbers, from_pandas=True).cast(pa.int64()).cast(pa.string())


def _integers(rows: Rows, column: int, may_be_name: bool) -> np.ndarray:
    """Whole numbers, decimal or behind 0x. A column that could be misread as a whole is refused."""
    try:
        return plain_numbers(rows.cells(column).cast(pa.int64()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        texts = without_placeholders(rows.cells(column))
    is_marked = matches(texts, r"(?i)^0x[0-9a-f]{1,15}$")
    values = np.where(is_marked, plain_numbers(pc.if_else(pa.array(is_marked), texts, None).cast(pa.int64())), np.nan)
    values = np.where(is_marked, values, rows.numbers(column))
    doubts = {
        "looks hexadecimal; say so in a --mapping, or map it to antenna_id if it is a name": (
            matches(texts, r"(?i)^[0-9a-f]*[a-f][0-9a-f]*$")
        ),
        "was rounded by a spreadsheet; load the original file": (
            matches(texts, SCIENTIFIC) & pa.types.is_string(rows.columns[column].type)
        ),
        "is not a whole number": (values % 1 > 0) | (np.isnan(values) & mask(texts.is_valid()) & (not may_be_name)),
    }
    for doubt, is_doubtful in doubts.items():
        if is_doubtful.any():
            row = int(is_doubtful.argmax())
            place, name = rows.table.place(rows.record_numbers[row]), rows.table.header.names[column]
            raise BadInput(f"{place}: {name} {texts[row].as_py()[:40]!r} {doubt}")
    return values
