"""The real data sets of the map-matching benchmark, as files for `wayfix load` and the true routes."""

import io
import tarfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from benchmarks.route_mismatch import wrong_and_true_m
from wayfix.simulate.drives import Drive
from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats

START = pd.Timestamp("2024-03-05T09:00:00Z")


class Journey(NamedTuple):
    drive: Drive
    truth: list[Floats]  # lines in order

    def thinned(self, period_s: int) -> "Journey":
        return Journey(self.drive.thinned(period_s), self.truth)

    def wrong_and_true_m(self, matched: Iterable[Floats]) -> tuple[float, float]:
        first, last = np.column_stack([self.drive.lon, self.drive.lat])[[0, -1]]
        return wrong_and_true_m([np.array(line) for line in matched], self.truth, first, last)


def write_fixes(path: Path, journeys: dict[str, Journey]) -> Path:
    fixes = pd.concat(journey.drive.fixes(device, START) for device, journey in journeys.items())
    times = np.datetime_as_string(fixes["time"].to_numpy("datetime64[s]"), timezone="UTC")
    fixes.assign(time=times).to_csv(path, index=False)
    return path


def _journey(fixes: pd.DataFrame, truth: list[Floats]) -> Journey:
    times = pd.to_datetime(fixes["time"])
    seconds = (times - times.iloc[0]).dt.total_seconds().to_numpy()
    return Journey(Drive(np.concatenate(truth), seconds, fixes["lon"].to_numpy(), fixes["lat"].to_numpy()), truth)


def _line(wkt: str) -> Floats:
    return shapely.get_coordinates(shapely.from_wkt(wkt))


def seattle(folder: Path) -> Journey:
    wkts = pd.read_csv(folder / "roads.csv.gz", index_col="id")["wkt"]
    route = pd.read_csv(folder / "route.csv").itertuples(index=False)
    truth = [_line(wkts[road_id])[:: 1 if is_forward else -1] for road_id, is_forward in route]
    return _journey(pd.read_csv(folder / "track.csv"), truth)


def porto_alegre(folder: Path) -> dict[str, Journey]:
    wkts = pd.read_csv(folder / "routes.csv.gz", index_col="device")["wkt"]
    drives = pd.read_csv(folder / "drives.csv.gz").groupby("device")
    return {str(device): _journey(fixes, [_line(wkts[device])]) for device, fixes in drives}


def kubicka(archive: Path, margin_m: float) -> tuple[Journey, Floats]:
    """A drive, and the ends of the arcs that come within the margin of it, or are on its route."""
    with tarfile.open(archive) as tar:
        tables = {
            Path(member.name).suffix: pd.read_csv(io.BytesIO(file.read()), sep="\t", header=None).to_numpy()
            for member in tar
            if (file := tar.extractfile(member))
        }
    arcs, route = tables[".nodes"][tables[".arcs"]], tables[".route"][:, 0]
    lon, lat, seconds = tables[".track"].T
    away_m, _ = KDTree(earth_centred(lon, lat)[::5]).query(
        earth_centred(*tables[".nodes"].T), distance_upper_bound=margin_m
    )
    is_kept = np.isfinite(away_m)[tables[".arcs"]].any(axis=1)
    is_kept[route] = True
    return Journey(Drive(arcs[route].reshape(-1, 2), seconds, lon, lat), list(arcs[route])), arcs[is_kept]


def write_arcs(path: Path, arcs: Floats) -> Path:
    wkts = shapely.to_wkt(shapely.linestrings(np.unique(arcs, axis=0)))
    pd.DataFrame({"oneway": True, "speed_kmh": None, "wkt": wkts}).to_csv(path, index_label="id")
    return path


def write_cabs(path: Path, files: Iterable[Path]) -> Path:
    """The fixes with a passenger on board: an empty cab has no destination to plan for."""
    pd.concat(fare for file in files for fare in _fares(file)).to_csv(path, index=False)
    return path


def _fares(file: Path) -> Iterator[pd.DataFrame]:
    """Those of four fixes or more that start a quarter of an hour after the last, so that no route joins two."""
    fixes = pd.read_csv(file, sep=" ", names=["lat", "lon", "occupied", "unix"]).sort_values("unix")
    fixes["fare"] = fixes["occupied"].diff().ne(0).cumsum()
    last_s = 0
    for _, fare in fixes[fixes["occupied"] == 1].groupby("fare"):
        if len(fare) >= 4 and fare["unix"].iloc[0] > last_s + 900:
            last_s = fare["unix"].iloc[-1]
            times = pd.to_datetime(fare["unix"], unit="s", utc=True)
            yield fare[["lat", "lon"]].assign(time=times, device=file.name.split(".")[0])
