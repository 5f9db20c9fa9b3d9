"""Simulated people with a logger that runs only while they travel, for long histories in small files."""

from pathlib import Path
from typing import Any

import pandas as pd

from wayfix.simulate.lives import simulate_life
from wayfix.simulate.sensors import logger_fixes

DEMO_SEED, DEMO_DAYS = 70, 70


def commuter_fixes(seed: int, days: int) -> pd.DataFrame:
    fixes = logger_fixes(simulate_life(seed, days, mode="car"), seed, interval_s=15, sleeps=True)
    return fixes.round({"lon": 6, "lat": 6})


def write_demo(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    """Files, each with its load options."""
    path = folder / "commuter-car.csv"
    commuter_fixes(DEMO_SEED, DEMO_DAYS).to_csv(path, index=False)
    return [(path, {"subject": "car-commuter", "device": "commuter-car"})]
