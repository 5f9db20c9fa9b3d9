"""JSON that PostgreSQL accepts, from values that may be numpy's."""

import json
import math
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """Python's own types, with None for a number that is not finite."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def dumps(value: Any) -> str | None:
    return None if value is None else json.dumps(plain(value))
