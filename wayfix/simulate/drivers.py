"""Drivers with a logger in the car, their true homes, and the addresses around those."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wayfix.simulate.lives import CITY, Town, simulate_life
from wayfix.simulate.sensors import logger_fixes
from wayfix.simulate.writers import write_csv

PLOT_M = 40  # From one address to the next.
PLOTS_AROUND = np.mgrid[-7:8, -7:8].reshape(2, -1).T
PARKING_SIGMA_M = 25  # How far east and north of the door a driver's usual parking spot is.


def write_drivers(
    folder: Path, n_drivers: int, days: int, interval_s: float = 6, town: Town = CITY, seed: int = 9000
) -> list[Path]:
    """Writes fixes, subjects and addresses as CSV. The loggers sleep while the cars are parked, as Krumm's did."""
    random = np.random.default_rng(seed)
    names = [f"motorist-{number:03}" for number in range(1, n_drivers + 1)]
    tracks, plots = [], []
    for number, name in enumerate(names):
        life = simulate_life(seed + number, days, town, mode="car")
        tracks.append(logger_fixes(life, seed + number, interval_s, sleeps=True).assign(subject=name, device=name))
        plots.append(np.round((life.places["home"] + random.normal(0, PARKING_SIGMA_M, 2)) / PLOT_M))

    home_lon, home_lat = town.lon_lat(PLOT_M * np.array(plots))
    built = np.unique((np.array(plots)[:, None] + PLOTS_AROUND).reshape(-1, 2), axis=0)
    lon, lat = town.lon_lat(PLOT_M * built)
    addresses = {
        "address": [f"Street {north:.0f} no. {east:.0f}" for east, north in built - built.min(axis=0) + 1],
        "lat": lat,
        "lon": lon,
        "households": random.choice([1, 2, 6, 20], len(built), p=[0.6, 0.2, 0.15, 0.05]),
    }
    paths = [folder / f"motorist-{name}.csv" for name in ("fixes", "homes", "addresses")]
    write_csv(paths[0], pd.concat(tracks))
    pd.DataFrame({"subject": names, "home_lat": home_lat, "home_lon": home_lon}).round(7).to_csv(paths[1], index=False)
    pd.DataFrame(addresses).round(7).to_csv(paths[2], index=False)
    return paths


def write_demo(folder: Path) -> list[tuple[Path, dict[str, str]]]:
    return [(path, {}) for path in write_drivers(folder, 12, 5, 30, replace(CITY, radius_m=3000))]
