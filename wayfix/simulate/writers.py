"""Writes fixes in the formats that wayfix loads. A frame has time (UTC), lon, lat and what its format adds."""

import json
from collections.abc import Iterable
from functools import reduce
from operator import xor
from pathlib import Path

import pandas as pd


def _iso_times(fixes: pd.DataFrame) -> pd.Series:
    return fixes["time"].dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3] + "Z"


def write_csv(path: Path, fixes: pd.DataFrame) -> None:
    fixes.assign(time=_iso_times(fixes)).to_csv(path, index=False, float_format="%.7f")


def write_records(path: Path, fixes: pd.DataFrame) -> None:
    """Google's Records.json. Takes accuracy_m and source."""
    records = pd.DataFrame(
        {
            "latitudeE7": (fixes["lat"] * 1e7).round().astype("int64"),
            "longitudeE7": (fixes["lon"] * 1e7).round().astype("int64"),
            "accuracy": fixes["accuracy_m"],
            "source": fixes["source"].str.upper(),
            "timestamp": _iso_times(fixes),
        }
    )
    path.write_text(json.dumps({"locations": records.to_dict("records")}, indent=2), encoding="utf-8")


def write_android_timeline(path: Path, fixes: pd.DataFrame) -> None:
    """The raw signals of the Timeline.json that an Android phone exports. Takes accuracy_m and source."""
    positions = pd.DataFrame(
        {
            "LatLng": [f"{lat:.7f}°, {lon:.7f}°" for lat, lon in zip(fixes["lat"], fixes["lon"], strict=True)],
            "accuracyMeters": fixes["accuracy_m"],
            "source": fixes["source"].str.upper(),
            "timestamp": _iso_times(fixes),
        }
    )
    export = {"semanticSegments": [], "rawSignals": [{"position": each} for each in positions.to_dict("records")]}
    path.write_text(json.dumps(export, indent=2, ensure_ascii=False), encoding="utf-8")


def write_gpx(path: Path, segments: Iterable[pd.DataFrame]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<gpx version="1.1" creator="wayfix simulator" xmlns="http://www.topografix.com/GPX/1/1"><trk>\n')
        for segment in segments:
            file.write("<trkseg>\n")
            for time, lon, lat in zip(_iso_times(segment), segment["lon"], segment["lat"], strict=True):
                file.write(f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><time>{time}</time></trkpt>\n')
            file.write("</trkseg>\n")
        file.write("</trk></gpx>\n")


def write_nmea(path: Path, fixes: pd.DataFrame) -> None:
    with path.open("w", encoding="ascii", newline="\r\n") as file:
        for time, lon, lat in zip(fixes["time"], fixes["lon"], fixes["lat"], strict=True):
            clock = f"{time:%H%M%S.%f}"[:-4]
            position = f"{_nmea_angle(lat, 2, 'NS')},{_nmea_angle(lon, 3, 'EW')}"
            for body in (
                f"GNRMC,{clock},A,{position},,,{time:%d%m%y},,,A",
                f"GNGGA,{clock},{position},1,12,0.7,,M,,M,,",
            ):
                file.write(f"${body}*{reduce(xor, body.encode()):02X}\n")


def _nmea_angle(angle_deg: float, width: int, hemispheres: str) -> str:
    degrees, micro_minutes = divmod(round(abs(angle_deg) * 60e6), 60_000_000)
    return f"{degrees:0{width}}{micro_minutes / 1e6:09.6f},{hemispheres[angle_deg < 0]}"
