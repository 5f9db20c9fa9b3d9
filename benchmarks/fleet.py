"""Simulated commuters in a town with a grid of streets and towers, as files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from wayfix import demo
from wayfix.simulate.lives import CITY, simulate_life
from wayfix.simulate.sensors import logger_fixes
from wayfix.workspace import Workspace

BLOCK_M = 200
INTERVAL_S = 30
_REACH_M = CITY.radius_m + BLOCK_M


def write_town(folder: Path) -> list[Path]:
    junctions_m = np.arange(-_REACH_M, _REACH_M + 1, BLOCK_M)
    grid = np.stack(CITY.lon_lat(np.stack(np.meshgrid(junctions_m, junctions_m), axis=-1)), axis=-1).round(7)
    streets = [
        f"LINESTRING({', '.join(f'{lon} {lat}' for lon, lat in line)})" for line in (*grid, *grid.swapaxes(0, 1))
    ]
    roads = pd.DataFrame({"id": range(len(streets)), "oneway": False, "speed_kmh": 50, "wkt": streets})
    lon, lat = grid[::3, ::3].reshape(-1, 2).T
    towers = pd.DataFrame({"radio": "LTE", "mcc": 1, "mnc": 1, "area": 1, "cell": range(1, len(lon) + 1)})
    roads.to_csv(folder / "roads.csv", index=False)
    towers.assign(lon=lon, lat=lat).to_csv(folder / "towers.csv", index=False)
    return [folder / "roads.csv", folder / "towers.csv"]


def write_ground_truth(folder: Path) -> demo.Files:
    """The demo's experiment, so that there is an error model to apply to every fix."""
    (folder / "truth").mkdir()
    return demo.write_experiment(folder / "truth")


def load_ground_truth(workspace: Workspace, experiment: demo.Files) -> None:
    with workspace.connect() as connection:
        demo.load_simulated(connection, experiment)


def commuter_fixes(number: int, n_fixes: int) -> pd.DataFrame:
    life = simulate_life(number, days=-(-n_fixes * INTERVAL_S // 86_400) + 1)
    life.knots = [(at, *(np.round(np.array(spot) / BLOCK_M) * BLOCK_M)) for at, *spot in life.knots]
    fixes = logger_fixes(life, number, INTERVAL_S)[:n_fixes].round({"lon": 7, "lat": 7})
    return fixes.assign(subject=f"person-{number}", device=f"commuter-{number}", accuracy_m=12)


def write_fixes(fixes: pd.DataFrame, path: Path) -> Path:
    pyarrow.csv.write_csv(pa.Table.from_pandas(fixes, preserve_index=False), path)
    return path


def write_commuters(folder: Path, numbers: Iterable[int], n_fixes: int) -> Path:
    folder.mkdir(exist_ok=True)
    for number in numbers:
        write_fixes(commuter_fixes(number, n_fixes), folder / f"{number}.csv")
    return folder
