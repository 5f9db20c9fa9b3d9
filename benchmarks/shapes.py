"""A small case from file to report, and simulated inputs of awkward shapes from file to every mart."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import fleet
from benchmarks.harness import Bench
from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import timeline_fixes

_FIXES_PER_DAY = 240


def _phone(n_fixes: int) -> pd.DataFrame:
    """Moved back by whole weeks, since fixes in the future would be flagged and left out."""
    days = n_fixes // _FIXES_PER_DAY + 2
    fixes = timeline_fixes(simulate_life(1, days=days), 1)[:n_fixes]
    return fixes.assign(time=fixes["time"] - pd.Timedelta(weeks=days // 7))


def _one_spot(n_fixes: int) -> pd.DataFrame:
    times = pd.date_range("2024-03-04", periods=n_fixes, freq="s", tz="UTC")
    return pd.DataFrame({"time": times, "lon": 16.37, "lat": 48.21, "accuracy_m": 10})


def _tiny_devices(n_fixes: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    homes = random.uniform(-0.05, 0.05, (2, n_fixes // 10 + 1)).repeat(10, axis=1)[:, :n_fixes]
    lon, lat = homes + random.normal(0, 1e-4, homes.shape)
    rows = np.arange(n_fixes)
    times = pd.Timestamp("2024-03-04", tz="UTC") + pd.to_timedelta(rows % 10 * 120, unit="s")
    return pd.DataFrame({"device": rows // 10, "time": times, "lon": 16.37 + lon, "lat": 48.21 + lat})


def _small_case(bench: Bench, path: Path, is_recorded: bool) -> None:
    with bench.workspace() as workspace:
        steps = [("load", path), ("build",), ("report", "-o", bench.scratch / "report.html")]
        seconds = [bench.wayfix(workspace, *step) for step in steps]
        if is_recorded:
            parts = ", ".join(f"{step[0]} {each:.1f}" for step, each in zip(steps, seconds, strict=True))
            bench.record("One phone's 50,000 fixes, file to report", f"{sum(seconds):.1f} s ({parts})", "20 s")
            bench.record("A build with nothing new", f"{bench.wayfix(workspace, 'build'):.2f} s", "10 s")
            for command in (("sql", "select 1"), ("--help",)):
                bench.record(f"`wayfix {command[0]}`", f"{bench.wayfix(workspace, *command):.2f} s", "0.5 s")


def _file_to_marts_s(bench: Bench, fixes: pd.DataFrame, fixes_per_file: int) -> float:
    with tempfile.TemporaryDirectory(dir=bench.scratch) as folder, bench.workspace() as workspace:
        for first in range(0, len(fixes), fixes_per_file):
            fleet.write_fixes(fixes[first : first + fixes_per_file], Path(folder, f"{first}.csv"))
        return bench.wayfix(workspace, "load", folder) + bench.wayfix(workspace, "build")


def run(bench: Bench) -> None:
    phone = fleet.write_fixes(_phone(50_000), bench.scratch / "phone.csv")
    _small_case(bench, phone, is_recorded=False)  # fills the per-user caches of parsed and compiled code
    _small_case(bench, phone, is_recorded=True)
    with bench.workspace() as workspace:
        bench.record("`wayfix demo`", f"{bench.wayfix(workspace, 'demo'):.0f} s")
    n_fixes = bench.sized(1_000_000)
    shapes = {
        "One phone, for years": (_phone, n_fixes),
        "All at one spot": (_one_spot, n_fixes),
        "Devices of ten fixes": (_tiny_devices, n_fixes),
        "One phone, in files of 100 fixes": (lambda size: _phone(size).assign(device="phone"), 100),
    }
    for name, (simulate, per_file) in shapes.items():
        small_s, large_s = (_file_to_marts_s(bench, simulate(size), per_file) for size in (n_fixes // 10, n_fixes))
        bench.record(f"{name}: {n_fixes // 10:,} and {n_fixes:,} fixes", f"{small_s:.0f} s and {large_s:.0f} s", "10x")
