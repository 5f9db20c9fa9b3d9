"""Coordinates in any system, as WGS84 degrees."""

import numpy as np

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load


class Projection:
    """The system that the file states, else --crs, else degrees. x is east and y is north, whatever EPSG says."""

    def __init__(self, load: Load, stated_crs: str | None = None) -> None:
        self._transformer = None
        self._has_seen_degrees = False
        if not (crs_text := stated_crs or load.options.crs):
            return
        import pyproj

        pyproj.network.set_network_enabled(False)
        try:
            crs = pyproj.CRS(crs_text)
            is_contradicted = load.options.crs and not crs.equals(load.options.crs, ignore_axis_order=True)
            if not (crs.is_geographic or crs.is_projected):
                raise BadInput(f"the coordinate system {crs.name!r} gives no place on a map")
            self._transformer = pyproj.Transformer.from_crs(crs, 4326, always_xy=True)
        except pyproj.exceptions.ProjError as error:
            raise BadInput(f"the coordinate system {crs_text[:60]!r} is unknown; EPSG:28992 is an example") from error
        if is_contradicted:
            load.note(f"The file states its coordinate system, so --crs {load.options.crs} was not used.")
        if not crs.equals(4326, ignore_axis_order=True):
            load.note(f"Coordinates were converted from {crs.name} to WGS84.")

    def to_degrees(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self._transformer is not None:
            lon, lat = self._transformer.transform(x.tolist(), y.tolist())
            return np.array(lon), np.array(lat)
        # A few bad rows are rejected later. If most are out of range, the others are not degrees either.
        is_outside = (np.abs(x) > 180) | (np.abs(y) > 90)
        n_inside = ((np.abs(x) <= 180) & (np.abs(y) <= 90)).sum()
        if is_outside.sum() > n_inside and not self._has_seen_degrees:
            raise BadInput(
                f"({x[is_outside][0]:.10g}, {y[is_outside][0]:.10g}) is not a longitude and a latitude;"
                " give the coordinate system with --crs, such as EPSG:3857"
            )
        self._has_seen_degrees |= bool(n_inside)
        return x, y
