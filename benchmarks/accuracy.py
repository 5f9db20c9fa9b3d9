"""From loaded to built: simulated fixes against as many reference points."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import Bench

ASSESSMENT = ("--select", "+marts.accuracy", "+marts.evidence")
RUN_S = 2000
CONFIGURATIONS = {"2G": 400.0, "3G": 250.0, "Wi-Fi": 40.0, "GPS": 5.0}  # metres of error per axis
PHONES = ("phone-1", "phone-2")


def write_experiment(folder: Path, n_fixes: int) -> None:
    """Eight runs a day. The reference logs every second and each of two phones about every other second."""
    random = np.random.default_rng(n_fixes)
    n_runs = max(1, n_fixes // RUN_S)
    starts = 1_600_000_000 + 3 * 3600 * np.arange(n_runs)
    seconds = (starts[:, None] + np.arange(RUN_S)).ravel()
    heading = np.cumsum(random.normal(0, 0.05, (n_runs, RUN_S)), axis=1)
    east_m, north_m = (np.cumsum(8 * turn(heading), axis=1).ravel() for turn in (np.sin, np.cos))

    def write(name: str, times: np.ndarray, east: np.ndarray, north: np.ndarray, **columns: np.ndarray) -> None:
        time = pa.array((times * 1000).astype("int64"), pa.timestamp("ms", "UTC"))
        position = {"lat": (52 + north / 111_270).round(7), "lon": (4 + east / 68_680).round(7)}
        pyarrow.csv.write_csv(pa.table({"time": time, **position, **columns}), folder / name)

    write("reference.csv", seconds, east_m, north_m)
    logbooks = []
    for phone in PHONES:
        configurations = pd.Series(random.choice(list(CONFIGURATIONS), n_runs))
        times = seconds[::2] + random.uniform(0, 1, len(seconds) // 2)
        sigma_m = configurations.map(CONFIGURATIONS).to_numpy().repeat(RUN_S // 2) * random.lognormal(
            0, 0.4, len(times)
        )
        east, north = (np.interp(times, seconds, axis) + random.normal(0, sigma_m) for axis in (east_m, north_m))
        write(f"{phone}.csv", times, east, north, accuracy_m=(1.2 * sigma_m + 1).round())
        logbooks.append(
            pd.DataFrame({"experiment": np.arange(n_runs), "device": phone, "configuration": configurations})
        )
    conditions = pd.DataFrame(
        {
            "start": pd.to_datetime(starts, unit="s", utc=True),
            "end": pd.to_datetime(starts + RUN_S, unit="s", utc=True),
            "transport": random.choice(["bike", "tram", "car"], n_runs),
            "environment": random.choice(["urban", "rural"], n_runs),
            "weather": random.choice(["clear", "cloudy", "rainy"], n_runs),
            "traffic": random.choice(["light", "normal", "busy"], n_runs),
        }
    )
    pd.concat(logbooks).join(conditions).to_csv(folder / "logbook.csv", index=False)


def build_seconds(bench: Bench, n_fixes: int, *options: str) -> float:
    with bench.workspace() as workspace:
        for phone in PHONES:
            bench.wayfix(workspace, "load", bench.scratch / f"{phone}.csv", "--device", phone)
        bench.wayfix(workspace, "load", bench.scratch / "reference.csv", "--reference")
        bench.wayfix(workspace, "load", bench.scratch / "logbook.csv")
        seconds = bench.wayfix(workspace, "build", *options)
        with workspace.connect() as connection:
            assessed = connection.execute("select sum(n_fixes) from analytics.accuracy_by_configuration").fetchone()
        if assessed != (n_fixes,):
            raise RuntimeError(f"{assessed} of {n_fixes} fixes were assessed")
    return seconds


def run(bench: Bench) -> None:
    write_experiment(bench.scratch, 50 * RUN_S)
    build_seconds(bench, 50 * RUN_S)  # fills the per-user caches of parsed and compiled code

    n_fixes = bench.sized(500) * RUN_S
    write_experiment(bench.scratch, n_fixes)
    small_s = build_seconds(bench, n_fixes, *ASSESSMENT)
    bench.record(f"Accuracy marts and their tests, {n_fixes:,} fixes", f"{small_s:.1f} s", "30 s")
    bench.record(f"Every mart of every topic, {n_fixes:,} fixes", f"{build_seconds(bench, n_fixes):.1f} s", "30 s")
    write_experiment(bench.scratch, 10 * n_fixes)
    large_s = build_seconds(bench, 10 * n_fixes, *ASSESSMENT)
    bench.record(f"Accuracy marts, {10 * n_fixes:,} fixes", f"{large_s:.0f} s, {large_s / small_s:.1f}x", "12x")
