"""Simulated people as files that wayfix loads."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wayfix.simulate.lives import CITY, COUNTRYSIDE, Life, simulate_life
from wayfix.simulate.sensors import cell_records, logger_fixes, timeline_fixes
from wayfix.simulate.writers import write_csv, write_records

AUSTRIAN_NETWORK = {"radio": "LTE", "mcc": 232, "mnc": 1, "area": 1}


def subscribers(seeds: range, days: int) -> dict[str, Life]:
    """Every second one lives in the countryside, and every tenth moves house halfway."""
    return {
        f"subscriber-{seed}": simulate_life(
            seed, days, COUNTRYSIDE if seed % 2 else CITY, moves_after_days=days // 2 if seed % 20 in (0, 11) else None
        )
        for seed in seeds
    }


def write_cell_records(path: Path, records: dict[str, pd.DataFrame], with_coordinates: bool = True) -> None:
    table = pd.concat([frame.assign(device=device, **AUSTRIAN_NETWORK) for device, frame in records.items()])
    table = table.rename(columns={"lon": "cell_lon", "lat": "cell_lat"})
    write_csv(path, table if with_coordinates else table.drop(columns=["cell_lon", "cell_lat"]))


def write_mode_logbook(path: Path, device: str, life: Life) -> None:
    transport, *spans_s = zip(*life.legs, strict=True)
    start, end = (pd.to_datetime(np.round(each), unit="s", utc=True) for each in spans_s)
    entries = {"experiment": "diary", "device": device, "start": start, "end": end, "configuration": "GPS"}
    pd.DataFrame(entries | {"transport": transport}).to_csv(path, index=False)


def write_demo(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    """A bus commuter with a logger, a phone's owner who moves house, and someone known from cell records alone."""
    folder.mkdir(parents=True, exist_ok=True)
    logger, phone, cells = folder / "commuter.csv", folder / "mover-Records.json", folder / "subscriber.csv"
    write_csv(logger, logger_fixes(simulate_life(1, 14, mode="bus"), 1, interval_s=5, noise_m=3, sleeps=True))
    write_records(phone, timeline_fixes(simulate_life(2, 42, moves_after_days=21, mode="car"), 2))
    write_cell_records(cells, {"subscriber-sim": cell_records(simulate_life(3, 21), 3)})
    return [
        (logger, {"subject": "commuter", "device": "commuter-logger"}),
        # Dashboards open on the first device by name, and a phone has most to show.
        (phone, {"subject": "mover", "device": "android-phone"}),
        (cells, {"subject": "subscriber"}),
    ]
