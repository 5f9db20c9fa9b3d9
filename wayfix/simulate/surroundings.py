"""What else is known of the simulated city and its people: land use, and groups to compare."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from wayfix.simulate.lives import CITY

BLOCK_M = 1000
LAND_USE_SHARES = {"residential": 0.5, "commercial": 0.2, "industrial": 0.1, "farmland": 0.1, "forest": 0.1}
GROUPS = {"mover": "own car", "car-commuter": "own car", "commuter": "no car", "courier": "no car"}


def land_use_blocks(seed: int = 0) -> pd.DataFrame:
    """Squares that cover the city, each with a use drawn at random."""
    edges_m = np.arange(-CITY.radius_m, CITY.radius_m, BLOCK_M)
    south_west_m = np.stack(np.meshgrid(edges_m, edges_m), axis=-1).reshape(-1, 1, 2)
    corners = np.stack(CITY.lon_lat(south_west_m + BLOCK_M * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])), axis=-1)
    uses = np.random.default_rng(seed).choice(list(LAND_USE_SHARES), len(corners), p=list(LAND_USE_SHARES.values()))
    return pd.DataFrame({"landuse": uses, "wkt": shapely.to_wkt(shapely.polygons(corners))})


def write_demo(folder: Path) -> list[tuple[Path, dict[str, Any]]]:
    land_use, groups = folder / "land-use.csv", folder / "groups.csv"
    land_use_blocks().to_csv(land_use, index=False)
    pd.DataFrame(GROUPS.items(), columns=["subject", "group"]).to_csv(groups, index=False)
    return [(land_use, {}), (groups, {})]
