"""Percentiles and RMS of many values, for which PostgreSQL's own sort is too slow."""

import json

import numpy as np


def summary(packed: bytes) -> str:
    """Of values that float8send wrote. `holding` is the smallest value that at least that share does not exceed."""
    values = np.sort(np.frombuffer(packed, ">f8").astype(float))  # sorted, so that sums do not depend on row order
    median, p68, p95 = np.quantile(values, [0.5, 0.68, 0.95])
    holding_68, holding_95 = (values[-(-len(values) * percent // 100) - 1] for percent in (68, 95))
    rms = np.sqrt(np.square(values).mean())
    return json.dumps(
        {"median": median, "rms": rms, "p68": p68, "p95": p95, "holding_68": holding_68, "holding_95": holding_95}
    )
