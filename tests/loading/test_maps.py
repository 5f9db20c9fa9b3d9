"""Roads, land use and addresses, and the traces that come with data sets of them."""

import numpy as np
import osmium
import pyogrio.raw
import pytest
import shapely

from tests.loading.files import tarred, zipped
from tests.loading.signal_files import GEOLIFE_LABELS, GEOLIFE_TRACK, OSM, ROADS

# From the origin of the Dutch grid, the tower of Our Lady in Amersfoort, 1 km to the east.
IN_DUTCH_GRID = "LINESTRING(155000 463000, 156000 463000)"
START_AND_LENGTH = "st_x(st_startpoint(geom)), st_y(st_startpoint(geom)), st_length(geom::geography) / 1e5"
AMERSFOORT = [pytest.approx((5.38720, 52.15517, 0.01), abs=2e-5)]


def roads(loader, columns):
    return loader.rows(f"select {columns} from raw.roads order by road_id")


def layer(path, wkt=IN_DUTCH_GRID, crs="EPSG:28992", **fields):
    geometry = shapely.from_wkt([wkt])
    values = [np.array([value], object) for value in fields.values()]
    pyogrio.raw.write(
        path, shapely.to_wkb(geometry), values, list(fields), geometry_type=geometry[0].geom_type, crs=crs
    )
    return path


def test_plain_roads(loader):
    outcome = loader.load("roads.csv", ROADS + 'd,perhaps,,"LINESTRING(4 52, 5 52)"\ne,no,,LINESTRING(4 52\n')
    assert roads(loader, "source_id, oneway, speed_kmh, st_x(st_startpoint(geom))") == [
        ("a", 1, 50, 4.35),
        ("b", -1, None, 4.36),
        ("c", 0, 32.5, 4.36),
        ("c", 0, 32.5, 4.38),
    ]
    assert outcome.rejected == {"an unknown one-way value": 1, "no readable geometry": 1}


def test_projected_wkt_needs_its_system(loader):
    assert "--crs" in loader.refusal("roads.csv", f'id,wkt\n1,"{IN_DUTCH_GRID}"\n')
    assert "unknown" in loader.refusal("roads.csv", crs="EPSG:1")
    loader.load("roads.csv", crs="EPSG:28992")
    loader.load("stated.csv", f'id,wkt\n1,"SRID=28992;{IN_DUTCH_GRID}"\n')
    assert roads(loader, START_AND_LENGTH) == AMERSFOORT * 2


@pytest.mark.parametrize("name", ["roads.shp", "roads.gpkg"])
def test_a_layer_in_its_own_system(loader, name):
    loader.load(layer(loader.folder / name, fclass="primary", oneway="T", maxspeed="30 mph", name="Görlitzer"))
    assert roads(loader, START_AND_LENGTH) == AMERSFOORT
    assert roads(loader, "class as kind, oneway, speed_kmh, name") == [
        ("primary", -1, pytest.approx(48.28032), "Görlitzer")
    ]


def test_a_shapefile_needs_its_parts(loader):
    layer(loader.folder / "roads.shp", id="1")
    parts = {path.name: path.read_bytes() for path in loader.folder.iterdir()}
    assert ".dbf" in loader.refusal("some.zip", zipped({name: parts[name] for name in ("roads.shp", "roads.shx")}))
    assert "--crs" in loader.refusal("bare.zip", zipped({name: parts[name] for name in parts if name != "roads.prj"}))
    loader.load_all("all.tgz", tarred(parts))
    assert roads(loader, START_AND_LENGTH) == AMERSFOORT


def test_land_use_and_addresses(loader):
    loader.load(layer(loader.folder / "use.gpkg", "POLYGON((0 0, 2 2, 2 0, 0 2, 0 0))", "EPSG:4326", landuse="Retail"))
    assert loader.row("select land_use, st_isvalid(geom), st_area(geom) from raw.land_uses") == ("retail", True, 2)
    loader.load("homes.csv", "street,housenumber,lat,lon,households\nMarkt,87,52.0116,4.3571,3\n")
    assert loader.row("select label, lon, households from raw.addresses") == ("Markt 87", 4.3571, 3)


@pytest.mark.parametrize("name", ["map.osm", "map.osm.pbf"])
def test_openstreetmap(loader, name):
    path = loader.write("map.osm", OSM)
    if name.endswith("pbf"):
        with osmium.SimpleWriter(loader.folder / name) as writer:
            osmium.apply(path, writer)
    outcome = loader.load(name)
    assert roads(loader, "source_id, class as kind, oneway, speed_kmh, node_ids") == [
        ("10", "primary", -1, pytest.approx(48.28032), [1, 2]),
        ("11", "motorway", 1, None, [2, 3]),
        ("11", "motorway", 1, None, [5, 9_000_000_000]),
        ("12", "tram", 0, None, [1, 3]),
    ]
    restriction = loader.row("select restriction, from_way, via_node, to_way, tags from raw.turn_restrictions")
    assert restriction == ("no_left_turn", 10, 2, 11, {"except": "bicycle"})
    assert loader.row("select label, lon from raw.addresses") == ("Markt 87", 4.354)
    assert loader.value("select st_area(geom) from raw.land_uses") == pytest.approx(0.001**2 / 2)
    assert (outcome.n_read, outcome.rejected.total(), outcome.unused.total()) == (8, 1, 1)


def test_history_and_edits_are_refused(loader):
    way = '<way id="10" version="{}"><nd ref="1"/><nd ref="2"/><tag k="highway" v="path"/></way>'
    assert "history" in loader.refusal("old.osm", f'<osm version="0.6">{way.format(1)}{way.format(2)}</osm>')
    assert "edits" in loader.refusal("diff.osc", '<osmChange version="0.6"></osmChange>')


def test_arcs_and_nodes(loader):
    assert ".nodes" in loader.refusal("map.arcs", "0\t1\n1\t2\n1\t0\n")
    loader.write("map.nodes", "4.35\t52.01\n4.36\t52.02\n")
    assert loader.load("map.arcs").rejected == {"a node that is not listed": 1}
    assert roads(loader, "source_id, oneway, st_astext(geom)") == [
        ("0", 1, "LINESTRING(4.35 52.01,4.36 52.02)"),
        ("2", 1, "LINESTRING(4.36 52.02,4.35 52.01)"),
    ]


@pytest.mark.parametrize(
    ("name", "lon", "lat"),
    [
        ("osm/monaco.osm.pbf", 7.42, 43.74),
        ("osm/Helsinki.osm.pbf", 24.94, 60.17),
        ("porto_alegre/roads.osm.pbf", -51.2, -30.05),
        ("san_francisco/sf_streets.tar.xz", -122.44, 37.76),
        ("seattle/roads.csv.gz", -122.1, 47.6),
        ("kubicka/00000000.tar.xz", 54.7, 56.2),
    ],
)
def test_real_roads_lie_in_their_town(loader, shared, name, lon, lat):
    loader.load_all(shared / "data" / name)
    middle = loader.row("select avg(st_xmin(geom)) as lon, avg(st_ymin(geom)) as lat from raw.roads")
    assert middle == pytest.approx((lon, lat), abs=0.4)


def test_geolife_gives_a_device_per_user_even_for_a_shared_track(loader):
    for name in ("000/Trajectory/1.plt", "002/Trajectory/1.plt"):
        loader.write(f"Data/{name}", GEOLIFE_TRACK.replace("\n", "\r\n"))
    loader.write("Data/002/labels.txt", GEOLIFE_LABELS)
    loader.load_all("Data", timezone="Asia/Shanghai")
    track = [("2008-10-23 03:00:00", 116.3, pytest.approx(304.8)), ("2008-10-23 03:00:05", 116.31, None)]
    assert loader.fixes("device, at, lon, altitude_m") == [(user, *fix) for user in ("000", "002") for fix in track]
    assert loader.rows("select subject from raw.subjects order by 1") == [("000",), ("002",)]
    label = loader.row("select device, ended_at::text, mode from raw.mode_labels join raw.devices using (device_id)")
    assert label == ("002", "2008-10-23 03:10:00+00", "bus")
    assert {outcome.status for outcome in loader.load_all("Data", timezone="Asia/Shanghai")} == {"already loaded"}


def test_cab_traces(loader):
    loader.load("new_cab.txt", "37.75 -122.39 0 1211033530\n37.76 -122.4 1 1211033590\n")
    assert loader.fixes("at, lon, lat") == [
        ("2008-05-17 14:12:10", -122.39, 37.75),
        ("2008-05-17 14:13:10", -122.4, 37.76),
    ]
