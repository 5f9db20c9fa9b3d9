import io
import zipfile

import pytest

from tests.loading.files import gpx, kml, placemark, point, workbook, zipped


def test_gpx_fields(loader):
    more = (
        "<ele>3.5</ele><sat>7</sat><hdop>1.2</hdop><extensions><x:t xmlns:x='x'><x:speed>4</x:speed></x:t></extensions>"
    )
    loader.load("a.gpx", gpx(point("2024-06-15T12:30:00.125+02:00", more)))
    assert loader.fixes(
        "at, utc_offset_min, lon, lat, altitude_m, altitude_datum, satellites, hdop, accuracy_m, speed_mps"
    ) == [("2024-06-15 10:30:00.125", 120, 4.3571, 52.0116, 3.5, None, 7, 1.2, None, 4)]


def test_gpx_defines_its_zone(loader):
    outcome = loader.load("a.gpx", gpx(point("2024-06-15T10:30:00")), timezone="Asia/Tokyo")
    assert loader.fixes("at, flags") == [("2024-06-15 10:30:00", ["assumed_zone"])]
    assert "read as UTC" in outcome.notes[0]


def test_gpx_accounts_for_plans_and_faulty_points(loader):
    plans = '<wpt lat="1" lon="1"><time>2024-06-15T10:30:00Z</time></wpt><rte><rtept lat="1" lon="1"/></rte>'
    faulty = '<trkpt lat="1" lon="1"/>' + point(lat="")
    outcome = loader.load("a.gpx", gpx(point() + faulty, "", point(more="<fix>none</fix>"), before=plans))
    assert loader.fixes("segment, flags") == [(1, None), (3, ["no_fix"])]
    assert outcome.rejected == {"no readable time": 1, "no readable coordinates": 1}
    assert outcome.unused.total() == 2


@pytest.mark.parametrize("prefix", ["", "g:"])
def test_gpx_values_stay_with_their_points_across_blocks(loader, prefix):
    points = [point(more=f"<ele>{n}</ele>" * (n < 3000 or n % 2), lat=n / 100) for n in range(1, 6001)]
    text = gpx(*("".join(points[n : n + 2500]) for n in (0, 2500, 5000)))
    if prefix:
        text = text.replace("<", "<g:").replace("<g:/", "</g:").replace("xmlns", "xmlns:g")
    loader.load("a.gpx", text)
    assert loader.fixes("lat, altitude_m, segment") == [
        (n / 100, n if n < 3000 or n % 2 else None, (n - 1) // 2500 + 1) for n in range(1, 6001)
    ]


def track(n_times, n_coordinates, mode="clampToGround"):
    times = "".join(f"<when>2024-06-15T03:30:00.{n:04}-07:00</when>" for n in range(n_times))
    coordinates = "".join(f"<gx:coord>4.5 {n / 100} {n}</gx:coord>" for n in range(n_coordinates))
    return f"<Placemark><gx:Track><altitudeMode>{mode}</altitudeMode>{times}{coordinates}</gx:Track></Placemark>"


def test_kml_tracks(loader):
    outcome = loader.load("a.kml", kml(track(1, 1) + track(2, 3) + track(1, 1, "absolute")))
    assert loader.fixes("at, lon, lat, altitude_m, altitude_datum, segment") == [
        ("2024-06-15 10:30:00", 4.5, 0, None, None, 1),
        ("2024-06-15 10:30:00", 4.5, 0, 0, "sea_level", 3),
    ]
    assert outcome.rejected == {"a track with unequal numbers of times and coordinates": 3}


def test_a_long_kml_track_is_paired_by_index(loader):
    loader.load("a.kml", kml(track(5000, 5000)))
    assert [(fix.fixed_at.microsecond, fix.lat) for fix in loader.fixes()] == [(n * 100, n / 100) for n in range(5000)]


def test_kml_time_spans_are_claims_not_fixes(loader):
    span = "<TimeSpan><begin>2024-06-15T10:00:00Z</begin><end>2024-06-15T11:00:00Z</end></TimeSpan>"
    shapes = (
        "<Point><coordinates>4,52</coordinates></Point>",
        "<LineString><coordinates>4, 52 5, 53</coordinates></LineString>",
    )
    outcome = loader.load("a.kml", kml("".join(f"<Placemark>{span}{shape}</Placemark>" for shape in shapes)))
    assert outcome.rows == {"provider_visits": 1, "provider_trips": 1}
    assert loader.row("select start_lon, start_lat, end_lon, end_lat from raw.provider_trips") == (4, 52, 5, 53)


def test_a_kmz_names_its_device(loader):
    loader.load("walk.kmz", zipped({"doc.kml": kml(placemark())}))
    assert loader.fixes("device, lon, lat") == [("walk", 4.3571, 52.0116)]


@pytest.fixture
def bait(tmp_path):
    """A file that would show in the result if it were read."""
    path = tmp_path / "bait.kml"
    path.write_text(kml(placemark()))
    return path


def test_network_links_are_counted_and_not_followed(loader, bait):
    outcome = loader.load("a.kml", kml(f"<NetworkLink><Link><href>{bait}</href></Link></NetworkLink>" + placemark()))
    assert (outcome.n_loaded, outcome.unused) == (1, {"a network link, which is never followed": 1})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(loader, bait, encoding):
    text = f'<!DOCTYPE kml [<!ENTITY e SYSTEM "{bait.as_uri()}">]>' + kml("&e;" + placemark())
    assert "declares XML entities" in loader.refusal("a.kml", text.encode(encoding))


def test_an_external_dtd_is_not_read(loader):
    dtd = loader.write("heights.dtd", '<!ENTITY height "77">')
    loader.load("a.gpx", f'<!DOCTYPE gpx SYSTEM "{dtd.as_uri()}">' + gpx(point(more="<ele>&height;</ele>")))
    assert loader.column("altitude_m") == [None]


def test_entities_in_a_workbook_are_refused(loader):
    book = zipfile.ZipFile(io.BytesIO(workbook([["time", "lat", "lon"], ["2024-06-15T10:30:00Z", 77, 4]])))
    parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = b'<!DOCTYPE worksheet [<!ENTITY e "52">]>' + parts[sheet].replace(b">77<", b">&e;<")
    assert "damaged workbook" in loader.refusal("a.xlsx", zipped(parts))


def test_cut_off_and_deeply_nested_xml(loader):
    assert "cut off" in loader.refusal("a.gpx", gpx(point() * 3)[:-20])
    assert "a depth of 256" in loader.refusal("a.kml", kml("<Folder>" * 2000 + "</Folder>" * 2000))
