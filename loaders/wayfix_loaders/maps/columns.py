"""The names that map tables give their columns. A shapefile cuts them to ten characters."""

GEOMETRY = ("wkt", "geometry", "geom", "thegeom", "wktgeom", "geomwkt", "geometrywkt")
ROAD_ID = ("id", "roadid", "edgeid", "linkid", "osmid", "wayid", "gid", "fid")
ROAD_CLASS = ("highway", "fclass", "class", "roadclass")
ONEWAY = ("oneway", "isoneway", "dirtravel")
REVERSE_COST = ("reversecost", "reverseco")
SPEED = ("speed", "maxspeed", "speedlimit")
KMH = dict.fromkeys(("kmh", "kph", ""), 1.0) | {"mph": 1.609344, "mps": 3.6, "ms": 3.6}
LAND_USE = ("landuse",)
ADDRESS = ("address",)
STREET = ("street", "addrstreet")
HOUSE_NUMBER = ("housenumber", "addrhousenumber", "housenumbe", "addrhouse")
HOUSEHOLDS = ("households",)
