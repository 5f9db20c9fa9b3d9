"""What loggers, phones and mobile networks record of a simulated life."""

import numpy as np
import pandas as pd

from wayfix.simulate.lives import Floats, Life, Town

SIGMAS_IN_A_68_PERCENT_RADIUS = 1.51
# Calls and messages by local hour, relative to each other.
CALLS_BY_HOUR = np.array([2, 1, 0.5, 0.3, 0.3, 0.5, 2, 5, 7, 9, 10, 10, 10, 10, 9, 10, 11, 12, 12, 11, 10, 8, 6, 4])


def _instants(times_s: Floats) -> pd.DatetimeIndex:
    return pd.to_datetime(np.round(times_s).astype(np.int64), unit="s", utc=True)


def _regular_times(life: Life, interval_s: float) -> Floats:
    return np.arange(life.knots[0][0], life.knots[-1][0], interval_s)


def _fixes(life: Life, times_s: Floats, errors_m: Floats) -> pd.DataFrame:
    lon, lat = life.town.lon_lat(life.position_m(times_s) + errors_m)
    return pd.DataFrame({"time": _instants(times_s), "lon": lon, "lat": lat})


def logger_fixes(
    life: Life, seed: int, interval_s: float = 30, noise_m: float = 8, sleeps: bool = False
) -> pd.DataFrame:
    """A GPS logger. One that sleeps records nothing while parked, and misses the first seconds of each trip."""
    times_s = _regular_times(life, interval_s)
    if sleeps:
        times_s = times_s[life.is_travelling(times_s - max(interval_s, 15))]
    return _fixes(life, times_s, np.random.default_rng([seed, 1]).normal(0, noise_m, (len(times_s), 2)))


def timeline_fixes(life: Life, seed: int, interval_s: float = 300) -> pd.DataFrame:
    """A phone's history: irregular, mostly from Wi-Fi, sometimes from cells, with radii that are too small."""
    random = np.random.default_rng([seed, 2])
    times_s = _regular_times(life, interval_s)
    times_s = (times_s + random.uniform(0, 0.9 * interval_s, len(times_s)))[random.uniform(size=len(times_s)) < 0.85]
    source = random.choice(3, len(times_s), p=[0.15, 0.65, 0.2])
    radii_m = np.round(np.array([10, 35, 900])[source] * random.lognormal(0, 0.4, len(source)))
    sigmas_m = 1.3 * radii_m / SIGMAS_IN_A_68_PERCENT_RADIUS
    fixes = _fixes(life, times_s, random.normal(size=(len(source), 2)) * sigmas_m[:, None])
    return fixes.assign(accuracy_m=radii_m, source=np.array(["gps", "wifi", "cell"])[source])


def call_times(life: Life, seed: int, calls_per_day: float = 12) -> Floats:
    random = np.random.default_rng([seed, 3])
    minutes_s = _regular_times(life, 60)
    hours = _instants(minutes_s).tz_convert(life.town.zone).hour
    return minutes_s[random.uniform(size=len(hours)) < calls_per_day * CALLS_BY_HOUR[hours] / CALLS_BY_HOUR.sum() / 60]


def _scrambled(keys: np.ndarray, salt: float) -> Floats:
    """A number from 0 to 1 that depends only on the key."""
    return np.sin(keys * salt) * 43758.5453 % 1


def serving_cells(town: Town, times_s: Floats, positions_m: Floats, seed: int) -> pd.DataFrame:
    """The strongest of the nine nearest masts of an endless, uneven grid. Fading makes a phone at rest flip cells."""
    offsets = np.array([(east, north) for east in (-1, 0, 1) for north in (-1, 0, 1)])
    squares = np.round(positions_m / town.cell_spacing_m).astype(np.int64)[:, None] + offsets
    cells = (squares[..., 0] % 10_000) * 10_000 + squares[..., 1] % 10_000 + 1
    shifts = np.stack([_scrambled(cells, 12.9898), _scrambled(cells, 78.233)], axis=-1) - 0.5
    masts_m = (squares + 0.7 * shifts) * town.cell_spacing_m
    distances_m = np.linalg.norm(masts_m - positions_m[:, None], axis=-1) + town.cell_spacing_m / 10
    strengths_db = -35 * np.log10(distances_m) + 8 * _scrambled(cells, 37.719)
    strengths_db += np.random.default_rng([seed, 4]).normal(0, 5, cells.shape)
    serving = np.arange(len(cells)), strengths_db.argmax(axis=1)
    lon, lat = town.lon_lat(masts_m[serving])
    return pd.DataFrame({"time": _instants(times_s), "cell": cells[serving], "lon": lon, "lat": lat})


def cell_records(life: Life, seed: int, calls_per_day: float | None = None) -> pd.DataFrame:
    """The serving cell every five minutes or, given a rate, at each call."""
    times_s = _regular_times(life, 300) if calls_per_day is None else call_times(life, seed, calls_per_day)
    return serving_cells(life.town, times_s, life.position_m(times_s), seed)
