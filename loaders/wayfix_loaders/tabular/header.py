"""Finding columns by name, whatever their case, spacing and stated unit."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import tzinfo

from wayfix_loaders.errors import BadInput
from wayfix_loaders.options import parse_zone

LATITUDE = ("lat", "latitude", "lattitude", "gpslat", "gpslatitude", "breitengrad", "breedtegraad", "latitud")
LONGITUDE = ("lon", "lng", "long", "longitude", "gpslon", "gpslongitude", "langengrad", "lengtegraad", "longitud")
DEGREES = dict.fromkeys(("", "deg", "degrees", "dd", "decimal", "decimaldegrees", "wgs84"), 1.0)
METRES = dict.fromkeys(("", "m", "meter", "meters", "metre", "metres"), 1.0)
METRES |= {"ft": 0.3048, "feet": 0.3048, "km": 1000.0, "cm": 0.01, "mm": 0.001}
METRES_A_SECOND = dict.fromkeys(("", "ms", "mps", "meterspersecond"), 1.0)
METRES_A_SECOND |= dict.fromkeys(("kmh", "kph", "kmph"), 1 / 3.6) | {"mph": 0.44704}
METRES_A_SECOND |= dict.fromkeys(("kn", "kt", "kts", "knots"), 1852 / 3600)

_ZONE = re.compile(r"(?:utc|gmt)(?: ?[+\-−] ?\d\d?(?::?\d\d)?)?|(?<![a-z])[a-z]{4,}/[a-z_]+(?:/[a-z_]+)?")
_TIME_REMARK = r"(local|iso|iso8601|unix|epoch|ms|s|millis|seconds|z|hhmm|hhmmss|yyyymmdd|ddmmyyyy|mmddyyyy)*"


def key(name: str) -> str:
    """A column name as lower-case letters and digits: "Speed (km/h)" is speedkmh."""
    return "".join(character for character in unicodedata.normalize("NFKD", name).lower() if character.isalnum())


class Header:
    """Aliases are given as keys, the preferred first."""

    def __init__(self, names: list[str]) -> None:
        self.names = [name.strip() for name in names]
        self.keys = [key(name) for name in self.names]
        self.used: set[int] = set()

    def has(self, *aliases: str) -> bool:
        return any(alias in self.keys for alias in aliases)

    def find(self, *aliases: str) -> int | None:
        """The column with one of these names."""
        return self._first(self.keys, aliases)

    def find_measure(self, aliases: tuple[str, ...], units: Mapping[str, float]) -> tuple[int, float] | None:
        """The column named by an alias and a unit, and the factor of that unit."""
        factors = {alias + unit: factor for alias in aliases for unit, factor in units.items()}
        column = self.find(*factors)
        return None if column is None else (column, factors[self.keys[column]])

    def find_time(self, *aliases: str) -> int | None:
        """Like `find`, but the name may also state a zone or notation. Of equal names, one with a zone is taken."""
        pattern = re.compile(f"({'|'.join(aliases)}){_TIME_REMARK}")
        bare_names = [key(_ZONE.sub(lambda zone: _unless_zone(zone[0]), name.lower())) for name in self.names]
        found = [(column, match[1]) for column, name in enumerate(bare_names) if (match := pattern.fullmatch(name))]
        if not found:
            return None
        best = min(found, key=lambda entry: (self.zone(entry[0]) is None, aliases.index(entry[1])))[0]
        return self.find(self.keys[best])

    def zone(self, column: int) -> tzinfo | None:
        """The zone that a column's name states, as in "Start (UTC)"."""
        stated = _ZONE.search(self.names[column].lower())
        return parse_zone(stated[0].replace(" ", "")) if stated else None

    def unused_names(self) -> list[str]:
        return [name for column, name in enumerate(self.names) if name and column not in self.used]

    def _first(self, keys: list[str], aliases: tuple[str, ...]) -> int | None:
        for alias in aliases:
            if keys.count(alias) > 1:
                raise BadInput(f"has two columns called {self.names[keys.index(alias)]!r}; remove or rename one")
            if alias in keys:
                self.used.add(keys.index(alias))
                return keys.index(alias)
        return None


def _unless_zone(text: str) -> str:
    return "" if parse_zone(text.replace(" ", "")) else text
