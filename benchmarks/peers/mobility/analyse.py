"""Runs one peer on CSV files of device, time, lon and lat. Prints JSON; the seconds leave out imports."""

import json
import sys
import time

RADIUS_M, MINUTES = 100, 20


def fastmob_stays(*paths):
    import polars as pl
    from fastmob.preprocessing import stay_locations

    names = {"device": "uid", "time": "datetime", "lon": "lng"}
    fixes = pl.concat([pl.read_csv(path, try_parse_dates=True) for path in paths], rechunk=True).rename(names)
    fixes = fixes.with_columns(
        pl.col("uid").rank("dense").cast(pl.Int64), pl.col("datetime").dt.replace_time_zone(None)
    )
    timings = []
    for _ in range(3):
        started = time.perf_counter()
        stays = stay_locations(fixes, minutes_for_a_stop=MINUTES, spatial_radius_km=RADIUS_M / 1000)
        timings.append(time.perf_counter() - started)
    return {"seconds": min(timings), "n_stays": len(stays)}


def _staypoints(trackintel, path, **options):
    columns = {"device": "user_id", "time": "tracked_at", "lon": "longitude", "lat": "latitude"}
    fixes = trackintel.read_positionfixes_csv(path, columns=columns, index_col=None, crs="EPSG:4326")
    return fixes.generate_staypoints(dist_threshold=RADIUS_M, time_threshold=MINUTES, include_last=True, **options)


def trackintel_trips(path):
    import trackintel

    started = time.perf_counter()
    fixes, stays = _staypoints(trackintel, path)
    fixes, legs = fixes.generate_triplegs(stays)
    stays, _, trips = stays.create_activity_flag(time_threshold=MINUTES).generate_trips(legs)
    _, places = stays.generate_locations(epsilon=150, num_samples=1)
    return {"seconds": time.perf_counter() - started, "n_trips": len(trips), "n_places": len(places)}


def trackintel_stays(path):
    import trackintel

    fixes, stays = _staypoints(trackintel, path)
    last_seen = fixes.groupby("staypoint_id")["tracked_at"].max()
    return [
        [stay.user_id, stay.started_at.timestamp(), last_seen[stay.Index].timestamp(), stay.geom.x, stay.geom.y]
        for stay in stays.itertuples()
    ]


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (fastmob_stays, trackintel_trips, trackintel_stays)}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
