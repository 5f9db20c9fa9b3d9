"""An accuracy experiment like the Timeline study's: two phones and a reference receiver, carried together.

Planted: errors grow in the countryside, with the means of transport and, on 2G and 3G, with the distance to the nearest
tower. Traffic does nothing, nor does weather unless asked. Radii are sized to give about the study's hit rates.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pyproj import Proj

from wayfix.simulate import writers
from wayfix_udfs.packed import Floats

PHONES = ("phone-1", "phone-2")
FIRST_DAY = pd.Timestamp("2024-03-04", tz="UTC")

_to_plane = Proj(proj="aeqd", lon_0=4.36, lat_0=52.01, ellps="WGS84")
_CENTRES_M = {"urban": (0.0, 0.0), "rural": (24_000.0, 2_000.0)}
_TOWER_SPACING_M = {"urban": 2_000.0, "rural": 4_000.0}
_REGION_REACH_M = 10_000.0


class Configuration(NamedTuple):
    source: str
    sigma_m: float  # per axis, standing still in town beside a tower
    hit_rate: float
    growth_per_tower_km: float  # of the logarithm of the error


CONFIGURATIONS = {
    "2G": Configuration("cell", 150.0, 0.33, 0.5),
    "3G": Configuration("cell", 110.0, 0.38, 0.5),
    "Wi-Fi": Configuration("wifi", 50.0, 0.07, 0.0),
    "GPS": Configuration("gps", 4.0, 0.52, 0.0),
}
SPEEDS_MPS = {"still": 0.0, "walking": 1.4, "bike": 4.8, "tram": 8.0, "car": 12.0}
TRANSPORT_FACTORS = {"still": 1.0, "walking": 1.1, "bike": 1.3, "tram": 1.6, "car": 1.5}
ENVIRONMENT_FACTORS = {"urban": 1.0, "rural": 1.5}
ERROR_MEMORY_S = 60.0

_SETTINGS = [
    *(("urban", transport) for transport in SPEEDS_MPS),
    *(("rural", transport) for transport in ("bike", "car")),
]
_PAIRS = (("2G", "3G"), ("Wi-Fi", "GPS"), ("3G", "2G"), ("GPS", "Wi-Fi"))


@dataclass(frozen=True)
class Experiment:
    logbook: pd.DataFrame  # a row per experiment, a column per phone
    fixes: pd.DataFrame  # with the true error of each, and the true distance to its nearest tower
    references: list[pd.DataFrame]  # one per row of the logbook
    towers: pd.DataFrame


class Files(NamedTuple):
    phones: dict[str, Path]
    references: dict[str, Path]
    logbook: Path
    towers: Path


def simulate(
    n_experiments: int = 56, seed: int = 0, fix_period_s: float = 15.0, rain_factor: float = 1.0
) -> Experiment:
    random = np.random.default_rng(seed)
    towers_m = np.concatenate([_towers(environment, random) for environment in _CENTRES_M])
    entries, fixes, references = [], [], []
    for number in range(n_experiments):
        environment, transport = _SETTINGS[number % len(_SETTINGS)]
        start = FIRST_DAY + pd.Timedelta(days=number // 2, hours=8 + 8 * (number % 2), minutes=int(random.integers(60)))
        path_m = _journey(environment, transport, 60 * int(random.integers(15, 30)), random)
        entry = {
            "experiment": f"run-{number + 1:02}",
            "start": start,
            "end": start + pd.Timedelta(seconds=len(path_m) - 1),
            **dict(zip(PHONES, _PAIRS[number % len(_PAIRS)], strict=True)),
            "environment": environment,
            "weather": random.choice(["clear", "cloudy", "rainy"]),
            "traffic": random.choice(["light", "normal", "busy"]),
            "transport": transport,
        }
        entries.append(entry)
        references.append(_frame(start, np.arange(len(path_m), dtype=float), path_m))
        weather_factor = rain_factor if entry["weather"] == "rainy" else 1.0
        fixes += [
            _phone_fixes(phone, entry, path_m, towers_m, fix_period_s, weather_factor, random) for phone in PHONES
        ]
    tower_lon, tower_lat = _to_plane(towers_m[:, 0], towers_m[:, 1], inverse=True)
    towers = pd.DataFrame({"cell": np.arange(len(towers_m)) + 1, "lon": tower_lon, "lat": tower_lat})
    return Experiment(pd.DataFrame(entries), pd.concat(fixes, ignore_index=True), references, towers)


def _towers(environment: str, random: np.random.Generator) -> Floats:
    spacing_m = _TOWER_SPACING_M[environment]
    steps_m = np.arange(-_REGION_REACH_M, _REGION_REACH_M, spacing_m)
    grid_m = np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
    return grid_m + _CENTRES_M[environment] + random.normal(0, spacing_m / 4, grid_m.shape)


def _journey(environment: str, transport: str, duration_s: int, random: np.random.Generator) -> Floats:
    """A position per second: a winding loop, with halts."""
    seconds = np.arange(duration_s + 1)
    winding = np.sin(seconds / 70 + random.uniform(0, 7)) + 0.5 * np.sin(seconds / 23 + random.uniform(0, 7))
    heading = random.uniform(0, 2 * np.pi) + 2 * np.pi * seconds / duration_s + 0.6 * winding
    pace = np.clip(1.6 + 2 * np.sin(seconds / 25 + random.uniform(0, 7)), 0, 1.2)
    steps_m = (SPEEDS_MPS[transport] * pace)[:, None] * np.stack([np.sin(heading), np.cos(heading)], axis=1)
    return np.cumsum(steps_m, axis=0) + _CENTRES_M[environment] + random.uniform(-2_000, 2_000, 2)


def _phone_fixes(
    phone: str,
    entry: dict,
    path_m: Floats,
    towers_m: Floats,
    period_s: float,
    weather_factor: float,
    random: np.random.Generator,
) -> pd.DataFrame:
    configuration = CONFIGURATIONS[entry[phone]]
    seconds = np.cumsum(random.uniform(0.5, 1.5, int(2 * len(path_m) / period_s)) * period_s).round(3)
    seconds = seconds[seconds < len(path_m) - 1]
    true_m = np.stack([np.interp(seconds, np.arange(len(path_m)), axis) for axis in path_m.T], axis=1)
    tower_km = np.linalg.norm(true_m[:, None] - towers_m, axis=2).min(axis=1) / 1000
    sigma_m = (
        configuration.sigma_m
        * ENVIRONMENT_FACTORS[entry["environment"]]
        * TRANSPORT_FACTORS[entry["transport"]]
        * weather_factor
        * np.exp(configuration.growth_per_tower_km * tower_km + random.normal(0, 0.1))
    )
    drift = random.normal(size=true_m.shape)
    for index, memory in enumerate(np.exp(-np.diff(seconds) / ERROR_MEMORY_S), start=1):
        drift[index] = memory * drift[index - 1] + np.sqrt(1 - memory**2) * drift[index]
    errors_m = sigma_m[:, None] * drift
    radius_m = sigma_m * np.sqrt(-2 * np.log(1 - configuration.hit_rate)) * random.lognormal(0, 0.15, len(seconds))
    return _frame(entry["start"], seconds, true_m + errors_m).assign(
        device=phone,
        experiment=entry["experiment"],
        configuration=entry[phone],
        source=configuration.source,
        accuracy_m=np.maximum(1, radius_m.round()).astype(int),
        error_m=np.linalg.norm(errors_m, axis=1),
        tower_km=tower_km,
    )


def _frame(start: pd.Timestamp, seconds: Floats, positions_m: Floats) -> pd.DataFrame:
    lon, lat = _to_plane(positions_m[:, 0], positions_m[:, 1], inverse=True)
    return pd.DataFrame({"time": start + pd.to_timedelta((seconds * 1000).round(), "ms"), "lon": lon, "lat": lat})


def write(experiment: Experiment, folder: Path) -> Files:
    """As in the study, a handheld gives GPX, and a receiver that needs a laptop gives NMEA in the car."""
    files = Files(
        phones=dict(zip(PHONES, (folder / "Records.json", folder / "Timeline.json"), strict=True)),
        references={"handheld": folder / "handheld.gpx", "receiver": folder / "receiver.nmea"},
        logbook=folder / "logbook.xlsx",
        towers=folder / "towers.csv",
    )
    for (phone, path), write_export in zip(
        files.phones.items(), (writers.write_records, writers.write_android_timeline), strict=True
    ):
        write_export(path, experiment.fixes[experiment.fixes["device"] == phone])
    runs = list(zip(experiment.references, experiment.logbook["transport"] == "car", strict=True))
    writers.write_gpx(files.references["handheld"], (track for track, is_by_car in runs if not is_by_car))
    writers.write_nmea(files.references["receiver"], pd.concat(track for track, is_by_car in runs if is_by_car))

    logbook = experiment.logbook.assign(start=lambda each: each["start"].dt.time, end=lambda each: each["end"].dt.time)
    logbook.insert(1, "date", experiment.logbook["start"].dt.date)
    logbook.rename(columns={"start": "start (UTC)", "end": "end (UTC)"}).to_excel(files.logbook, index=False)
    towers = experiment.towers.assign(radio="GSM", mcc=1, net=1, area=1)  # 001-01 is the network code kept for tests
    towers[["radio", "mcc", "net", "area", "cell", "lon", "lat"]].to_csv(files.towers, index=False, float_format="%.6f")
    return files
