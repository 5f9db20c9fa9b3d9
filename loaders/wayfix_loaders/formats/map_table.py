"""Tables of roads or land use with a WKT column, and of addresses with coordinates."""

import numpy as np
import pyarrow.compute as pc

from wayfix_loaders.errors import BadInput
from wayfix_loaders.load import Load
from wayfix_loaders.maps import columns as names
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.registry import TableFormat
from wayfix_loaders.tabular.header import LATITUDE, LONGITUDE, Header
from wayfix_loaders.tabular.table import Table
from wayfix_loaders.values.text import matches

_SRID = r"(?i)^SRID=(?P<srid>\d+);"
_ADDRESS = (*names.ADDRESS, *names.HOUSE_NUMBER, *names.HOUSEHOLDS)
_ROAD = (*names.ROAD_ID, *names.ROAD_CLASS, *names.ONEWAY, *names.REVERSE_COST)


def _detect_wkt(header: Header, options: LoadOptions) -> bool:
    return header.has(*names.GEOMETRY) and header.has(*_ROAD, *names.LAND_USE, *_ADDRESS)


def _read_wkt(load: Load, table: Table) -> None:
    import shapely

    from wayfix_loaders.maps.features import FeatureWriter

    column = table.header.find(*names.GEOMETRY)
    writer, srids = None, set()
    for rows in table:
        cells = rows.cells(column)
        if cells.type in ("binary", "large_binary"):
            geometries = shapely.from_wkb(cells.to_numpy(zero_copy_only=False), on_invalid="ignore")
        else:
            texts = pc.replace_substring(rows.text(column), "\xa0", " ")
            srids.update(pc.extract_regex(texts, _SRID).flatten()[0].drop_null().unique().to_pylist())
            texts = pc.replace_substring_regex(texts, _SRID, "")
            # GEOS recurses into collections without a limit, and has curves that shapely lacks.
            is_simple = matches(texts, r"(?i)^(MULTI)?(POINT|LINESTRING|POLYGON)")
            with np.errstate(all="ignore"):
                geometries = shapely.from_wkt(
                    np.where(is_simple, texts.to_numpy(zero_copy_only=False), None), on_invalid="ignore"
                )
        if len(srids) > 1:
            raise BadInput(f"mixes coordinate systems (SRID {', '.join(sorted(srids))}); convert it to one")
        writer = writer or FeatureWriter(load, f"EPSG:{min(srids)}" if srids else None)
        writer.write(rows, geometries)
    table.note_unused_columns()


def _detect_addresses(header: Header, options: LoadOptions) -> bool:
    return header.has(*_ADDRESS) and header.has(*LATITUDE) and header.has(*LONGITUDE)


def _read_addresses(load: Load, table: Table) -> None:
    import shapely

    from wayfix_loaders.maps.features import FeatureWriter

    writer = FeatureWriter(load, None)
    for rows in table:
        lon, lat = rows.longitudes(table.header.find(*LONGITUDE)), rows.latitudes(table.header.find(*LATITUDE))
        points = shapely.points(lon, lat)
        points[np.isnan(lon + lat)] = None
        writer.write(rows, points)
    table.note_unused_columns()


# After the table of fixes, which may well have a geometry or an address too.
FORMATS = [
    TableFormat("map", _detect_wkt, _read_wkt, order=85),
    TableFormat("addresses", _detect_addresses, _read_addresses, order=90),
]
