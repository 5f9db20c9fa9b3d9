"""What a road's attributes mean, in OpenStreetMap and in the tables made from it."""

import re
from functools import lru_cache

ONEWAY = dict.fromkeys(("yes", "true", "1", "y", "t", "ft", "forward", "wahr", "waar", "vrai", "ja"), 1)
ONEWAY |= dict.fromkeys(("-1", "reverse", "tf", "backward"), -1)
ONEWAY |= dict.fromkeys(("no", "false", "0", "n", "f", "b", "both", "falsch", "onwaar", "faux", "nein", "nee"), 0)
ONEWAY |= dict.fromkeys(("reversible", "alternating"), 0)

NOT_ROADS = {
    *("proposed", "planned", "construction", "abandoned", "razed", "disused", "no"),
    *("platform", "bus_stop", "rest_area", "services", "elevator"),
}
ROUTING_TAGS = (
    *("access", "vehicle", "motor_vehicle", "motorcar", "bicycle", "foot", "bus", "psv", "service", "motorroad"),
    *("junction", "bridge", "tunnel", "layer", "lanes", "surface", "sidewalk", "ref", "maxspeed"),
    *("oneway", "oneway:bicycle", "oneway:foot", "oneway:bus", "oneway:psv"),
    *("cycleway", "cycleway:left", "cycleway:right", "cycleway:both"),
)

_SPEED = re.compile(r"(\d{1,3}(?:\.\d+)?) ?(km/h|kmh|kph|mph|knots)?")
_KMH_IN = {"mph": 1.609344, "knots": 1.852}


def implied_oneway(road_class: str | None, junction: str | None) -> int:
    return int(road_class == "motorway" or junction in ("roundabout", "circular"))


@lru_cache(1024)
def speed_kmh(text: str) -> float | None:
    """None for what names no one number, such as "none", "walk" or "30;50"."""
    speed = _SPEED.fullmatch(text.strip().lower())
    return float(speed[1]) * _KMH_IN.get(speed[2], 1) or None if speed else None
