"""Cells in the text that Android's telephony prints. The line's shape says whether a number is hexadecimal."""

import re
from dataclasses import dataclass, field

_OBJECT = re.compile(r"Cell(Info|Identity)(Gsm|Wcdma|Tdscdma|Lte|Nr|Cdma):? ?\{")
_BRACE = re.compile(r"[{}]")
# The value is only looked at, since an empty one is followed by the next name.
_PAIR = re.compile(r"\b(?:m(?=[A-Z]))?(\w{2,24}) ?[=:] ?(?=\[?([-\w*]{1,30})(?![\w*]| ?=))")
_REGISTRATION = re.compile(r"< (?:\w+_)?REGISTRATION_STATE (.*)")
_OLD_NEIGHBOUR = re.compile(r"\[([0-9a-f]{1,8})@(\d{1,3}|-)\]")
_MODEM_ECHO = re.compile(r'AT< \+C[GE]?REG: ?(?:\d,)?(\d+),"([0-9A-Fa-f]{1,6})","([0-9A-Fa-f]{1,9})"(?:,(\d+))?')
_CELL_LOCATION = re.compile(r"mCellLoc=\[(-?\d{1,10}),(-?\d{1,10}),(-?\d{1,10})\]")
_RADIO_SWITCH = re.compile(r"RAT switched \S+ -> ([A-Za-z]+)\S* at cell (\d{1,11})\b")
_STRENGTH_BLOCK = re.compile(r"CellSignalStrength(Gsm|Wcdma|Tdscdma|Lte|Nr|Cdma):([^,}]*)")
_STRENGTH_LIST = re.compile(r"(?:SIGNAL_STRENGTH \{|SignalStrength: )(-?\d{1,10}(?:,? -?\d{1,10})+)")

_TECHNOLOGIES = {"GSM": (1, 2, 16), "UMTS": (3, 9, 10, 11, 15, 17), "LTE": (14, 19), "NR": (20,)}
_TECHNOLOGIES |= {"CDMA": (4, 5, 6, 7, 8, 12, 13)}
_MODEM_TECHNOLOGIES = {"GSM": (0, 1, 3), "UMTS": (2, 4, 5, 6), "LTE": (7, 9, 10, 13), "NR": (11, 12)}
_RANGES_DBM = {"Gsm": (-113, -51), "Wcdma": (-120, -25), "Tdscdma": (-120, -25), "Lte": (-140, -43)}
_RANGES_DBM |= {"Nr": (-156, -31), "Cdma": (-119, -20)}
_UNKNOWN_STRENGTHS = {-1, 99, 255, 2**31 - 1, 1 - 2**31}
_QUARTER_SECONDS_A_DEGREE = 14400


@dataclass
class Cell:
    """Identities may still be placeholders here."""

    event: str
    radio: str | None = None
    is_serving: bool | None = True
    mcc: int | None = None
    mnc: int | None = None
    area: int | None = None
    cell: int | None = None
    unit: int | None = None
    signal_dbm: int | None = None
    timing_advance: int | None = None
    lon: float | None = None
    lat: float | None = None
    # Counts from boot, and stays the same while the modem repeats an old reading.
    measured_at: str | None = None
    # The line names no network, so it is the one that the SIM slot's OPERATOR reply names.
    lacks_network: bool = False
    flags: set[str] = field(default_factory=set)


class CutOff(Exception):
    """A line that ends inside its only cell."""


def cells_in(text: str, serving_area: int | None = None) -> list[Cell]:
    if registration := _REGISTRATION.search(text):
        return _registration(registration[1])
    if _OBJECT.search(text):
        return _objects(text)
    if "< REQUEST_GET_NEIGHBORING_CELL_IDS" in text:
        return [_old_neighbour(digits, level, serving_area) for digits, level in _OLD_NEIGHBOUR.findall(text)]
    if echo := _MODEM_ECHO.search(text):
        cell = Cell("registration", _radio(echo[4], _MODEM_TECHNOLOGIES), area=int(echo[2], 16), cell=int(echo[3], 16))
        return [_in_state(cell, echo[1], lacks_network=True)]
    if location := _CELL_LOCATION.search(text):
        area, number, unit = map(int, location.groups())
        return [Cell("cell location", area=area, cell=number, unit=unit, lacks_network=True)]
    if switch := _RADIO_SWITCH.search(text):
        return [Cell("radio switch", switch[1], cell=int(switch[2]), lacks_network=True)]
    return _strengths(text)


def _integer(text: str | None, base: int = 10) -> int | None:
    try:
        return int(text, base) if text and len(text) < 20 else None
    except ValueError:
        return None


def _radio(code: str | None, technologies: dict[str, tuple[int, ...]]) -> str | None:
    return next((radio for radio, codes in technologies.items() if _integer(code) in codes), None)


def _pairs(text: str) -> dict[str, str]:
    """By lower-case name without its m, the first of each."""
    return {name.lower(): value for name, value in reversed(_PAIR.findall(text))}


def _in_state(cell: Cell, state: str, *, lacks_network: bool = False) -> Cell:
    cell.lacks_network = lacks_network
    if state in ("5", "REG_ROAMING"):
        cell.flags.add("roaming")
    elif state not in ("1", "REG_HOME"):
        cell.is_serving = None
        cell.flags.add("not_registered")
    return cell


def _registration(payload: str) -> list[Cell]:
    if "}" not in payload or payload.count("{") > payload.count("}"):
        raise CutOff
    pairs = _pairs(payload)
    if "regstate" in pairs:
        radios = (("nci", "Nr"), ("ci", "Lte"), ("psc", "Wcdma"), ("cpid", "Tdscdma"), ("cid", "Gsm"))
        radio = next((radio for name, radio in (*radios, ("basestationid", "Cdma")) if name in pairs), None)
        return [_in_state(_described("registration", radio, pairs), pairs["regstate"])] if radio else []
    items = dict(enumerate(item.strip() for item in payload.partition("{")[2].partition("}")[0].split(",")))
    radio = _radio(items.get(3), _TECHNOLOGIES)
    cell = Cell("registration", radio, area=_integer(items.get(1), 16), cell=_integer(items.get(2), 16))
    if len(items) >= 15:
        cell.unit = _integer(items[14], 16)
    elif radio == "LTE" and len(items) == 11:
        cell.area = cell.area if _integer(items[6]) in (None, -1) else _integer(items[6])
        cell.cell = cell.cell if _integer(items[8]) in (None, -1) else _integer(items[8])
        cell.unit = _integer(items[7])
        _set_timing_advance(cell, _integer(items[10]))
    if "*" in items.get(1, "") + items.get(2, ""):
        cell.flags.add("masked_identity")
    return [_in_state(cell, items[0], lacks_network=True)]


def _objects(text: str) -> list[Cell]:
    cells: list[Cell] = []
    end = 0
    while start := _OBJECT.search(text, end):
        depth = 1
        for brace in _BRACE.finditer(text, start.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                end = brace.end()
                break
        else:
            if not cells:
                raise CutOff
            for cell in cells:
                cell.flags.add("line_cut_off")
            break
        pairs = _pairs(text[start.end() : end])
        cell = _described("cell list" if start[1] == "Info" else "cell identity", start[2], pairs)
        cell.is_serving = {"YES": True, "NO": False}.get(pairs.get("registered", ""))
        cell.measured_at = pairs.get("timestamp")
        cells.append(cell)
    return cells


def _described(event: str, radio: str, pairs: dict[str, str]) -> Cell:
    cell = Cell(event, radio)
    for part, names in {
        "mcc": ("mcc",),
        "mnc": ("mnc", "systemid"),
        "area": ("lac", "tac", "networkid"),
        "cell": ("cid", "ci", "nci", "basestationid"),
        "unit": ("psc", "pci", "cpid"),
    }.items():
        written = next((pairs[name] for name in names if name in pairs), "")
        setattr(cell, part, _integer(written))
        if "*" in written:
            cell.flags.add("masked_identity")
    lon, lat = _integer(pairs.get("longitude")), _integer(pairs.get("latitude"))
    if lon and lat and abs(lon) <= 180 * _QUARTER_SECONDS_A_DEGREE and abs(lat) <= 90 * _QUARTER_SECONDS_A_DEGREE:
        cell.lon, cell.lat = lon / _QUARTER_SECONDS_A_DEGREE, lat / _QUARTER_SECONDS_A_DEGREE
    _set_strength(cell, radio, pairs)
    _set_timing_advance(cell, _integer(pairs.get("ta") or pairs.get("timingadvance")))
    return cell


def _set_timing_advance(cell: Cell, steps: int | None) -> None:
    if steps == 0:
        # Many modems write 0 for unknown, and it would put the phone at the foot of the mast.
        cell.flags.add("zero_timing_advance")
    elif steps is not None and 0 < steps <= (219 if cell.radio == "Gsm" else 1282):
        cell.timing_advance = steps


def _set_strength(cell: Cell, radio: str, pairs: dict[str, str]) -> None:
    names = {"Lte": ["rsrp"], "Nr": ["ssrsrp"], "Cdma": ["cdmadbm"]}.get(radio, ["rscp", "rssi", "ss"])
    weakest, strongest = _RANGES_DBM[radio]
    for name in names:
        if (value := _integer(pairs.get(name))) is None or value in _UNKNOWN_STRENGTHS:
            continue
        if name == "ss" and 0 <= value <= 31:
            value = 2 * value - 113
        elif name in ("rsrp", "ssrsrp", "cdmadbm"):
            value = -abs(value)
        if weakest <= value <= strongest:
            cell.signal_dbm = value
            return
        cell.flags.add("implausible_signal")


def _old_neighbour(digits: str, level: str, serving_area: int | None) -> Cell:
    """GSM's area and cell are run together without padding. UMTS gives a scrambling code."""
    cell = Cell("neighbours", "Gsm", is_serving=False, lacks_network=True)
    prefix = f"{serving_area:x}" if serving_area else "?"
    if len(digits) == 8:
        cell.area, cell.cell = int(digits[:4], 16), int(digits[4:], 16)
    elif len(digits) <= 3 and int(digits, 16) < 512:
        cell.radio, cell.unit = "Wcdma", int(digits, 16)
        cell.signal_dbm = int(level) - 116 if level.isdigit() and int(level) <= 91 else None
        return cell
    elif digits.startswith(prefix) and 0 < len(digits) - len(prefix) <= 4:
        cell.area, cell.cell = serving_area, int(digits[len(prefix) :], 16)
    else:
        cell.flags.add("unresolved_identity")
    _set_strength(cell, "Gsm", {"ss": level})
    return cell


def _strengths(text: str) -> list[Cell]:
    """The strength of the serving cell, which these lines do not name."""
    readings = [(radio, _pairs(block)) for radio, block in _STRENGTH_BLOCK.findall(text)]
    if listed := _STRENGTH_LIST.search(text):
        values = listed[1].replace(",", "").split()
        readings = [("Gsm", {"ss": values[0]}), ("Lte", {"rsrp": "".join(values[8:9])})]
    cells = []
    for radio, pairs in readings:
        # The first number of a list serves GSM and UMTS alike.
        cell = Cell("signal strength", None if listed and radio == "Gsm" else radio)
        _set_strength(cell, radio, pairs)
        if cell.signal_dbm is not None:
            cells.append(cell)
    return cells
