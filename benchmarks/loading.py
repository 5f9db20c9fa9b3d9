"""From simulated files to committed rows, beside peers that merely parse the same files."""

import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import reduce
from operator import xor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.harness import Bench
from wayfix.server.runtime import runtime_prefix
from wayfix_loaders import load_paths

_BLOCK = 50_000
_CANDIDATES = [("STILL", 62), ("ON_FOOT", 21), ("IN_VEHICLE", 17)]


def _track(n_points: int, step_ms: int) -> Iterator[tuple[str, float, float]]:
    random = np.random.default_rng(1)
    for first in range(0, n_points, _BLOCK):
        steps = np.arange(first, min(first + _BLOCK, n_points))
        times = np.datetime_as_string(np.datetime64("2015-01-01", "ms") + steps * step_ms, timezone="UTC")
        lon, lat = (np.array([[4.36], [52.01]]) + random.normal(0, 1e-4, (2, len(steps))).cumsum(axis=1)).tolist()
        yield from zip(times.tolist(), lon, lat, strict=True)


def write_records(path: Path, n_records: int) -> None:
    """Indented as Google does it, with three activity candidates on 30% of the records."""
    plain = {"latitudeE7": "<lat>", "longitudeE7": "<lon>", "accuracy": "<radius>", "source": "WIFI"}
    plain |= {"deviceTag": 1184882232, "timestamp": "%(time)s"}
    candidates = [{"type": name, "confidence": confidence} for name, confidence in _CANDIDATES]
    templates = [
        json.dumps(record, indent=2).replace("\n", "\n  ").replace('"<', "%(").replace('>"', ")d")
        for record in (plain, plain | {"activity": [{"activity": candidates, "timestamp": "%(time)s"}]})
    ]
    with path.open("w") as file:
        file.write('{\n  "locations": [')
        for index, (at, lon, lat) in enumerate(_track(n_records, 20_123)):
            values = {"lat": lat * 1e7, "lon": lon * 1e7, "radius": 5 + index % 40, "time": at}
            file.write(", " * (index > 0) + templates[index % 10 < 3] % values)
        file.write("]\n}\n")


def write_gpx(path: Path, n_points: int) -> None:
    with path.open("w") as file:
        file.write('<gpx version="1.1" creator="simulated" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>\n')
        for at, lon, lat in _track(n_points, 1000):
            file.write(f'<trkpt lat="{lat:.7f}" lon="{lon:.7f}"><ele>{lat:.1f}</ele><time>{at}</time></trkpt>\n')
        file.write("</trkseg></trk></gpx>\n")


def write_nmea(path: Path, n_sentences: int) -> None:
    with path.open("w") as file:
        for at, lon, lat in _track(n_sentences // 2, 1000):
            clock, date = at[11:22].replace(":", ""), at[8:10] + at[5:7] + at[2:4]
            position = f"{int(lat):02}{lat % 1 * 60:08.5f},N,{int(lon):03}{lon % 1 * 60:08.5f},E"
            rmc, gga = (
                f"GPRMC,{clock},A,{position},2.1,84.4,{date},,,A",
                f"GPGGA,{clock},{position},1,09,0.9,5.4,M,46.9,M,,",
            )
            file.writelines(f"${body}*{reduce(xor, body.encode()):02X}\r\n" for body in (rmc, gga))


def _parse_with(bench: Bench, peer: str, path: Path) -> str:
    if peer != "fastgpx":
        return bench.peer("loading", "parse.py", peer, path)
    # It needs Python 3.12, which the embedded server brings along.
    return bench.peer("fastgpx", "../loading/parse.py", peer, path, python=str(runtime_prefix() / "bin/python"))


def _compare(bench: Bench, name: str, write: Callable[[Path, int], None], size: int, peers: dict[str, str]) -> None:
    path, sample = bench.scratch / name, bench.scratch / f"sample-{name}"
    write(path, size)
    write(sample, 10)
    with bench.workspace() as workspace, workspace.connect() as connection:
        # Neither side is charged for its imports, which the small file triggers here.
        with connection.transaction(force_rollback=True):
            load_paths(connection, [sample])
        started = time.perf_counter()
        load_paths(connection, [path])
        seconds = time.perf_counter() - started
        [(n_fixes, latitude_sum)] = connection.execute("select count(*), sum(lat) from raw.fixes")
    with bench.workspace() as workspace:
        command_seconds = bench.wayfix(workspace, "load", path)
    label = f"{name}, {size:,} records, {path.stat().st_size / 1e6:.0f} MB"
    bench.record(f"{label}: file to committed rows", f"{size / seconds:,.0f}/s")
    bench.record(f"{label}: the whole command, with its start", f"{size / command_seconds:,.0f}/s")
    for peer, target in peers.items():
        n_found, peer_sum, peer_seconds = map(float, _parse_with(bench, peer, path).split())
        if n_found != n_fixes or not math.isclose(peer_sum, latitude_sum, rel_tol=1e-9):
            raise RuntimeError(f"{peer} and wayfix read different positions from {name}")
        ratios = f"wayfix {peer_seconds / seconds:.1f}x, whole command {peer_seconds / command_seconds:.1f}x"
        bench.record(f"{name}: {peer}, parsing only", f"{size / peer_seconds:,.0f}/s; {ratios}", target)
    path.unlink()


def _peak_memory(bench: Bench) -> None:
    path, size = bench.scratch / "large.json", bench.sized(7_200_000)
    write_records(path, size)
    with bench.workspace() as workspace:
        environment = os.environ | {"WAYFIX_HOME": str(workspace.home), "WAYFIX_DATABASE_URL": ""}
        started = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, "-m", "wayfix", "load", path], env=environment, stdout=subprocess.DEVNULL
        )
        peak_bytes = 0
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - started
        if process.returncode:
            raise RuntimeError("wayfix load failed")
    result = f"{peak_bytes / 1e6:.0f} MB at peak, {size / seconds:,.0f} records/s"
    bench.record(f"Records.json of {path.stat().st_size / 1e9:.1f} GB: the whole command", result, "under 500 MB")
    path.unlink()


def _many_files(bench: Bench) -> None:
    folder, n_files = bench.scratch / "tracks", bench.sized(10_000)
    folder.mkdir()
    write_gpx(first := bench.scratch / "first.gpx", 50)
    for number in range(n_files):
        (folder / f"{number}.gpx").write_text(f"{first.read_text()}<!-- {number} -->")
    with bench.workspace() as workspace:
        seconds = bench.wayfix(workspace, "load", folder)
    bench.record(f"A folder of {n_files:,} GPX files of 50 points: the whole command", f"{seconds:.0f} s")


def run(bench: Bench) -> None:
    _compare(
        bench, "Records.json", write_records, bench.sized(1_000_000), {"google-takeout-parser": "2x", "msgspec": ""}
    )
    _compare(bench, "track.gpx", write_gpx, bench.sized(300_000), {"gpxpy": "5x", "fastgpx": ""})
    _compare(bench, "track.nmea", write_nmea, bench.sized(600_000), {"pynmea2": "2x"})
    _peak_memory(bench)
    _many_files(bench)
