"""Times the peers on one core, and prints the seconds as JSON. The argument is an .npz of `lines` and `tracks`."""

import json
import os
import sys
import time

os.environ.update(RAYON_NUM_THREADS="1", POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np
import polars as pl
import traj_dist_rs
from dtaidistance import dtw_ndim
from fastmob.trajectory import smooth


def best_seconds(work):
    def seconds():
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(seconds() for _ in range(3))


def main():
    data = np.load(sys.argv[1])
    lines, tracks = list(data["lines"]), data["tracks"]
    fixes = tracks.reshape(-1, 4)
    frame = pl.DataFrame(
        {
            "uid": np.repeat(np.arange(len(tracks)), tracks.shape[1]),
            "lng": fixes[:, 0].copy(),
            "lat": fixes[:, 1].copy(),
            "datetime": (fixes[:, 3] * 1e6).astype("int64").astype("datetime64[us]"),
        }
    )
    metrics = {
        "dtw": traj_dist_rs.Metric.dtw(type_d="euclidean"),
        "lcss": traj_dist_rs.Metric.lcss(eps=float(data["tolerance_m"]), type_d="euclidean"),
        "frechet": traj_dist_rs.Metric.discret_frechet(type_d="euclidean"),
    }
    timings = {
        name: {"traj-dist-rs": best_seconds(lambda metric=metric: traj_dist_rs.pdist(lines, metric, parallel=False))}
        for name, metric in metrics.items()
    }
    timings["dtw"]["dtaidistance"] = best_seconds(lambda: dtw_ndim.distance_matrix_fast(lines, parallel=False))
    timings["kalman"] = {"fastmob": best_seconds(lambda: smooth(frame))}
    print(json.dumps(timings))


main()
