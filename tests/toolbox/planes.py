"""Drawings in metres, put on the Earth by PROJ, so that expected values owe nothing to wayfix's geodesy."""

import numpy as np
from pyproj import Geod, Proj

from wayfix_udfs.packed import unpack_track

GEOD = Geod(ellps="WGS84")


class Plane:
    def __init__(self, lon=5, lat=52):
        self.origin = (lon, lat)
        self._projection = Proj(proj="aeqd", lon_0=lon, lat_0=lat, ellps="WGS84")

    def degrees(self, points_m):
        """The list of longitudes and the list of latitudes."""
        return np.array(self._projection(*np.array(points_m, float).T[:2], inverse=True)).tolist()

    def metres(self, lon, lat):
        return np.array(self._projection(lon, lat)).T

    def line(self, points_m):
        """Points are east and north, then perhaps seconds, or radius and seconds."""
        points_m = np.array(points_m, float)
        vertices = np.column_stack([*self.degrees(points_m), points_m[:, 2:]]).tolist()
        dimensions = ["", "M", "ZM"][points_m.shape[1] - 2]
        return f"LINESTRING {dimensions} ({', '.join(' '.join(map(repr, vertex)) for vertex in vertices)})"

    def vertices(self, db, expression, *parameters):
        """East, north, radius and seconds of the line that an SQL expression gives."""
        track = unpack_track(db.value(f"select wayfix.pack({expression})", *parameters))
        return np.column_stack([self.metres(track[:, 0], track[:, 1]), track[:, 2:]])
