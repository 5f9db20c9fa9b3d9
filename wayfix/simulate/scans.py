"""What the experiment's phones heard: the nearest towers while on 2G or 3G, with log-distance path loss."""

from pathlib import Path

import numpy as np
import pandas as pd

from wayfix.simulate.experiment import PHONES, Experiment
from wayfix_udfs.earth import earth_centred

RSSI_1M_DBM, EXPONENT, SHADOWING_DB = 10.0, 3.0, 4.0
TIMING_ADVANCE_M = 553.5
N_HEARD = {"2G": 6, "3G": 1}  # on 3G a phone does not learn its neighbours' identities


def cell_scans(experiment: Experiment, period_s: int = 180, seed: int = 0) -> pd.DataFrame:
    """A row per scan, with the strongest cell serving."""
    random = np.random.default_rng(seed)
    towers = earth_centred(experiment.towers["lon"].to_numpy(), experiment.towers["lat"].to_numpy())
    rows = []
    for entry, reference in zip(experiment.logbook.to_dict("records"), experiment.references, strict=True):
        for phone in (phone for phone in PHONES if entry[phone] in N_HEARD):
            for truth in reference.iloc[period_s // 2 :: period_s].itertuples():
                ranges_m = np.linalg.norm(towers - earth_centred(truth.lon, truth.lat), axis=1)
                dbm = random.normal(RSSI_1M_DBM - 10 * EXPONENT * np.log10(ranges_m + 10), SHADOWING_DB)
                heard = np.argsort(-dbm)[: N_HEARD[entry[phone]]]
                row = {"device": phone, "time": truth.time.isoformat(), "mcc": 1, "mnc": 1}
                if entry[phone] == "2G":
                    row |= {"radio": "GSM", "timing_advance": round(ranges_m[heard[0]] / TIMING_ADVANCE_M)}
                for rank, tower in enumerate(heard, start=1):
                    suffix = f"_{rank}" if rank > 1 else ""
                    cell = experiment.towers["cell"].iloc[tower]
                    row |= {f"area{suffix}": 1, f"cell{suffix}": cell, f"signal_dbm{suffix}": round(dbm[tower])}
                rows.append(row)
    return pd.DataFrame(rows).convert_dtypes()


def write_demo(folder: Path, experiment: Experiment) -> Path:
    """Load it after the phones, under their subject."""
    path = folder / "cell-scans.csv"
    cell_scans(experiment).to_csv(path, index=False)
    return path
