"""The two public surveys, each located by SQL from a radio map that leaves out the scans being scored."""

import json
from pathlib import Path

import pandas as pd
import psycopg
from pyproj import Transformer

UJI_SRID = 3857
N_FOLDS = 5

_LOCATED = """
with tested as (select *, row_number() over (order by number) as scan_number from scans where walk = %(walk)s)
select
    coalesce(wayfix.distance_m(found.lon, found.lat, tested.lon, tested.lat), 'Infinity') as error_m,
    st_transform(st_point(found.lon, found.lat, 4326), %(srid)s)
    <-> st_transform(st_point(tested.lon, tested.lat, 4326), %(srid)s) as projected_error,
    found.radius_m,
    found.building = tested.building and found.floor = tested.floor as is_on_floor
from wayfix.predict_fingerprints(
    (select radio_map from radio_maps where fold = (select min(fold) from tested)),
    array(select scan from tested order by scan_number),
    %(method)s,
    times => array(select scanned_at from tested order by scan_number)
) as found
join tested using (scan_number)
"""

_FITTED = """
create temporary table radio_maps as
select held_out.fold, wayfix.fit_radio_map(
    array_agg(scan order by number), array_agg(lon order by number), array_agg(lat order by number),
    array_agg(building order by number), array_agg(floor order by number), array_agg(scanned_at order by number)
) as radio_map
from (select distinct fold from scans where fold is not null) as held_out
join scans on scans.fold is distinct from held_out.fold
group by held_out.fold
"""


def uji_scans(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path)
    strengths = table.filter(like="WAP")
    names = strengths.columns.to_numpy()
    scans = [dict(zip(names[row != 100], row[row != 100].tolist(), strict=True)) for row in strengths.to_numpy()]
    lon, lat = Transformer.from_crs(UJI_SRID, 4326, always_xy=True).transform(table.LONGITUDE, table.LATITUDE)
    place = {"lon": lon, "lat": lat, "building": table.BUILDINGID, "floor": table.FLOOR}
    return pd.DataFrame({"scan": scans, "seconds": table.TIMESTAMP, **place})


def uji(folder: Path) -> pd.DataFrame:
    """The validation file is the one fold."""
    training, validation = (uji_scans(folder / f"{name}Data.csv.xz") for name in ("training", "validation"))
    return pd.concat([training.assign(fold=None, walk=None), validation.assign(fold=0, walk=0)])


def tongji(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(folder / "measurements.csv.xz").sort_values(["TrajID", "MRTime"], ignore_index=True)
    heard = table[[f"{name}_{i}" for i in range(1, 7) for name in ("RNCID", "CellID", "Dbm")]].fillna(-999)
    scans = [
        {f"{area}-{cell}": dbm for area, cell, dbm in reversed(row) if -999 not in (area, dbm)}
        for row in heard.to_numpy(int).reshape(-1, 6, 3).tolist()
    ]
    place = {"lon": table.Longitude, "lat": table.Latitude, "building": None, "floor": None}
    fold = table.TrajID.factorize()[0] % N_FOLDS
    return pd.DataFrame({"scan": scans, "seconds": table.MRTime / 1000, **place, "fold": fold, "walk": table.TrajID})


def located(connection: psycopg.Connection, scans: pd.DataFrame, methods: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """For each method, a row for every scan that has a fold. A scan without a position has an infinite error."""
    table = scans.assign(scan=scans.scan.map(json.dumps), at=pd.to_datetime(scans.seconds, unit="s", utc=True))
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(
            "create temporary table scans (number integer, scan jsonb, scanned_at timestamptz, lon float8,"
            " lat float8, building text, floor integer, fold integer, walk integer)"
        )
        with cursor.copy("copy scans from stdin") as copy:
            columns = ["scan", "at", "lon", "lat", "building", "floor", "fold", "walk"]
            for row in table[columns].reset_index(drop=True).itertuples():
                copy.write_row(row)
        cursor.execute(_FITTED)
        return {
            method: pd.DataFrame(
                [
                    row
                    for walk in scans.walk.dropna().unique()
                    for row in cursor.execute(_LOCATED, {"walk": int(walk), "method": method, "srid": UJI_SRID})
                ],
                columns=["error_m", "projected_error", "radius_m", "is_on_floor"],
                dtype=float,
            )
            for method in methods
        }
