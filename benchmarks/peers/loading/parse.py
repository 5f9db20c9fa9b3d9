"""Parses a file with one peer. Prints the positions found, the sum of their latitudes and the seconds after import."""

import importlib
import sys
import time
from datetime import datetime
from pathlib import Path


def takeout_parser(module, path):
    return [location.lat for location in module._parse_location_history(path)]


def msgspec(module, path):
    record = module.defstruct("Record", [("latitudeE7", int), ("longitudeE7", int), ("timestamp", datetime)])
    history = module.defstruct("History", [("locations", list[record])])
    return [entry.latitudeE7 / 1e7 for entry in module.json.decode(path.read_bytes(), type=history).locations]


def gpxpy(module, path):
    with path.open() as file:
        return [point.latitude for point in module.parse(file).walk(only_points=True)]


def fastgpx(module, path):
    segments = (segment for track in module.load(path).tracks for segment in track.segments)
    return [point.latitude for segment in segments for point in segment.points]


def pynmea2(module, path):
    with path.open() as file:
        return [sentence.latitude for sentence in map(module.parse, file) if sentence.sentence_type == "GGA"]


PEERS = {
    "google-takeout-parser": ("google_takeout_parser.parse_json", takeout_parser),
    "msgspec": ("msgspec", msgspec),
    "gpxpy": ("gpxpy", gpxpy),
    "fastgpx": ("fastgpx", fastgpx),
    "pynmea2": ("pynmea2", pynmea2),
}

if __name__ == "__main__":
    module_name, parse = PEERS[sys.argv[1]]
    module = importlib.import_module(module_name)
    started = time.perf_counter()
    latitudes = parse(module, Path(sys.argv[2]))
    print(len(latitudes), sum(latitudes), time.perf_counter() - started)
