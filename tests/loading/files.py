"""Small files for the tests to load."""

import io
import json
import tarfile
import zipfile
from functools import reduce
from operator import xor

import openpyxl

CSV = "time,lat,lon,accuracy_m\n2024-06-15T10:30:00Z,52.0116,4.3571,12.5\n2024-06-15T14:31:05Z,-33.8688,-70.25,1200\n"
CSV_FIXES = [("2024-06-15 10:30:00", 52.0116, 4.3571, 12.5), ("2024-06-15 14:31:05", -33.8688, -70.25, 1200)]
SETTINGS = json.dumps(
    {
        "historyEnabled": False,
        "retentionWindowDays": 90,
        "deviceSettings": [{"deviceTag": -7, "devicePrettyName": "Pixel 7", "platformType": "ANDROID"}],
    }
)


def record(second=0, **fields):
    return {"latitudeE7": 520116000, "longitudeE7": 43571000, "timestamp": f"2022-05-01T10:00:{second:02}Z"} | fields


def records(*entries, **layout):
    return json.dumps({"locations": entries}, **layout)


def month(number):
    duration = {"startTimestamp": f"2022-{number:02}-01T10:00:00Z", "endTimestamp": f"2022-{number:02}-01T11:00:00Z"}
    visit = {"location": {"latitudeE7": 520116000, "longitudeE7": 43571000}, "duration": duration}
    return json.dumps({"timelineObjects": [{"placeVisit": visit}]})


def point(time="2024-06-15T10:30:00Z", more="", lat=52.0116):
    return f'<trkpt lat="{lat}" lon="4.3571"><time>{time}</time>{more}</trkpt>'


def gpx(*segments, before=""):
    track = "".join(f"<trkseg>{segment}</trkseg>" for segment in segments)
    return f'<gpx xmlns="http://www.topografix.com/GPX/1/1">{before}<trk>{track}</trk></gpx>'


def kml(body):
    namespaces = 'xmlns="http://www.opengis.net/kml/2.2" xmlns:gx="http://www.google.com/kml/ext/2.2"'
    return f"<kml {namespaces}><Document><Folder>{body}</Folder></Document></kml>"


def placemark(name="here"):
    return (
        f"<Placemark><name>{name}</name><TimeStamp><when>2024-06-15T10:30:00Z</when></TimeStamp>"
        "<Point><coordinates>4.3571,52.0116,0</coordinates></Point></Placemark>"
    )


def nmea(*bodies):
    return "".join(f"${body}*{reduce(xor, body.encode()):02X}\r\n" for body in bodies)


def rmc(clock, date="150624", status="A"):
    return f"GPRMC,{clock},{status},5200.696,N,00421.426,W,10.0,84.4,{date},,,A"


def gga(clock, quality=1):
    return f"GNGGA,{clock},5200.69630,N,00421.42630,W,{quality},09,0.9,5.4,M,46.9,M,,"


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return file.getvalue()


def tarred(members, mode="w:gz"):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(_bytes(content))
            archive.addfile(entry, io.BytesIO(_bytes(content)))
    return file.getvalue()


def workbook(*sheets, merged=(), epoch=None):
    book = openpyxl.Workbook()
    book.epoch = epoch or book.epoch
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()
