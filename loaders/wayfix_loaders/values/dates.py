"""Calendar dates in any usual spelling. The order of day and month is proved by the file or given by the user."""

import re
import unicodedata
from datetime import date, timedelta

import pyarrow as pa
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.options import DATE_ORDERS

SPREADSHEET_DAY_ZERO = date(1899, 12, 30)

# How the months begin in English, German, Dutch, French and Spanish.
_MONTHS = "jan|ene fe[bv] mar|mrt|mrz|maa a[pvb]r ma[yi]|mei jun|juin jul|juil aug|aou|ago sep o[ck]t nov d[ei][cz]"
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W*")


class DateReader:
    """Reads the dates of one file, and remembers which orders they leave possible."""

    def __init__(self, order: str | None) -> None:
        self._is_order_given = order is not None
        self._orders = {order} if order else set(DATE_ORDERS)

    def read(self, texts: pa.Array) -> pa.Array:
        """Dates, with NULL for what is none."""
        distinct = pc.dictionary_encode(texts)
        readings = {text: _readings(text) for text in distinct.dictionary.to_pylist()}
        for text, by_order in readings.items():
            if by_order and not self._orders & by_order.keys():
                if self._is_order_given:
                    raise BadInput(f"the date {text!r} does not fit --date-order {min(self._orders)}")
                raise BadInput(
                    f"the date {text!r} has day and month in another order than earlier dates; mend the file"
                )
            self._orders &= by_order.keys() or self._orders
        dates = []
        for text, by_order in readings.items():
            possible = {by_order[order] for order in self._orders if by_order}
            if len(possible) > 1:
                choices = " or ".join(f"--date-order {order} for {by_order[order]}" for order in sorted(self._orders))
                raise BadInput(f"the date {text!r} is ambiguous: give {choices}")
            dates.append(possible.pop() if possible else None)
        return pa.array(dates, pa.date32()).take(distinct.indices)


def _readings(text: str) -> dict[str, date]:
    """The date under each order that gives one. A spelling that leaves no choice reads the same under all."""
    plain = unicodedata.normalize("NFKD", text[:60].lower()).encode("ascii", "ignore").decode()
    plain = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(of|de|at)\b", "", _WEEKDAY.sub("", plain.strip()))
    parts = re.findall(r"[a-z]+|\d+", plain)
    words = [part for part in parts if part.isalpha()]
    numbers = [part for part in parts if part.isdigit()]
    certain: date | None = None
    if len(parts) == len(numbers) == 1 and len(parts[0]) == 8:
        certain = _date(parts[0][:4], parts[0][4:6], parts[0][6:]) if parts[0][:2] in ("19", "20") else None
    elif len(parts) == len(numbers) == 1 and len(parts[0]) == 5:
        certain = SPREADSHEET_DAY_ZERO + timedelta(int(parts[0]))
    elif len(words) == 1 and len(numbers) == 2:
        month = next((str(n) for n, start in enumerate(_MONTHS.split(), 1) if re.match(start, words[0])), "0")
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        certain = _date(year, month, day)
    elif len(parts) == len(numbers) == 3 and len(parts[0]) == 4:
        certain = _date(*parts)
    elif len(parts) == len(numbers) == 3:
        dates = {order: _date(*(parts[order.index(field)] for field in "ymd")) for order in DATE_ORDERS}
        return {order: found for order, found in dates.items() if found}
    return dict.fromkeys(DATE_ORDERS, certain) if certain else {}


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 80 else 2000
    try:
        return date(century + int(year), int(month), int(day))
    except ValueError:
        return None
