"""Runs one tuned peer on the jobs of a JSON file, and writes its lines and CPU seconds to another.

A job has `pbf` or `links` for the roads, and `batches` of tracks (longitude, latitude, seconds) with the period whose
settings apply. Only the match calls are timed.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Points = list[list[float]]
# For a track and its period: the call to time, and a reader of that call's result.
Matcher = Callable[[Points, int], tuple[Callable[[], Any], Callable[[Any], list[Points]]]]


def cpu_s() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def valhalla_matcher(job: dict[str, Any], folder: Path) -> Matcher:
    import valhalla
    from valhalla.midgard.utils import decode_polyline

    config = valhalla.get_config(tile_extract="", tile_dir=folder)
    config["mjolnir"]["concurrency"] = 1
    (folder / "config.json").write_text(json.dumps(config))
    run(Path(valhalla.__file__).parent / "bin/valhalla_build_tiles", "-c", folder / "config.json", job["pbf"])
    actors = {}
    for period_s, (interpolation_m, beta) in {1: (50, 3), 6: (30, 3), 30: (10, 10), 60: (10, 10)}.items():
        config["meili"]["default"] |= {"sigma_z": 8, "gps_accuracy": 8, "beta": beta}
        config["meili"]["default"]["interpolation_distance"] = interpolation_m
        actors[period_s] = valhalla.Actor(config)

    def prepare(track: Points, period_s: int) -> Any:
        request = {
            "shape": [{"lon": lon, "lat": lat, "time": seconds} for lon, lat, seconds in track],
            "costing": "auto",
            "shape_match": "map_snap",
            "filters": {"attributes": ["shape"], "action": "include"},
        }
        return lambda: actors[period_s].trace_attributes(request), lambda found: [decode_polyline(found["shape"])]

    return prepare


def osrm_matcher(job: dict[str, Any], folder: Path) -> Matcher:
    import osrm

    (folder / "roads.osm.pbf").symlink_to(job["pbf"])
    package = Path(osrm.__file__).parent
    run(package / "bin/osrm-extract", "-t1", "-p", package / "share/profiles/car.lua", folder / "roads.osm.pbf")
    run(package / "bin/osrm-partition", "-t1", folder / "roads.osrm")
    run(package / "bin/osrm-customize", "-t1", folder / "roads.osrm")
    engine = osrm.OSRM(storage_config=str(folder / "roads.osrm"), algorithm="MLD", use_shared_memory=False)

    def prepare(track: Points, period_s: int) -> Any:
        parameters = osrm.MatchParameters(
            coordinates=[(lon, lat) for lon, lat, _ in track],
            timestamps=[round(seconds) for *_, seconds in track],
            radiuses=[20.0 if period_s < 30 else 8.0] * len(track),
            gaps="ignore",
            tidy=period_s == 6,
            geometries="geojson",
            overview="full",
            generate_hints=False,
        )
        return lambda: engine.Match(parameters), lambda found: [
            [list(point) for point in matching["geometry"]["coordinates"]] for matching in found["matchings"]
        ]

    return prepare


def fastmm_matcher(job: dict[str, Any], folder: Path) -> Matcher:
    import fastmm

    links = job["links"]
    north_m = 111_200
    east_m = north_m * math.cos(math.radians(links[0][2][0][1]))
    network = fastmm.Network()
    for number, (source, target, line) in enumerate(links):
        network.add_edge(number, source, target, [(lon * east_m, lat * north_m) for lon, lat in line])
    network.finalize()
    engine = fastmm.FastMapMatch(
        network, fastmm.TransitionMode.SHORTEST, max_distance_between_candidates=job["reach_m"], cache_dir=folder
    )

    def lines(found: Any) -> Iterator[Points]:
        """Whole links in order, cut at the ends. Its own points would count backward jitter against it."""
        for part in found.subtrajectories:
            edges = [edge for segment in part.segments for edge in segment.edges]
            numbers = [edge.edge_id for edge in edges]
            for index, edge in enumerate(edges):
                if edge.edge_id in (numbers[0], numbers[-1]):
                    if not edge.reversed:
                        yield [[point.x / east_m, point.y / north_m] for point in edge.points]
                elif edge.edge_id != numbers[index - 1]:
                    yield links[edge.edge_id][2]

    def prepare(track: Points, period_s: int, _keep_alive: Any = network) -> Any:
        trajectory = fastmm.Trajectory.from_xyt_tuples([(lon * east_m, lat * north_m, at) for lon, lat, at in track])
        n_candidates, reverse_m = (16, 40) if period_s < 30 else (8, 0)
        return lambda: engine.match(trajectory, n_candidates, 50, 50, reverse_m), lambda found: list(lines(found))

    return prepare


def outcomes(name: str, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        started_s = cpu_s()
        prepare = {"Valhalla": valhalla_matcher, "OSRM": osrm_matcher, "fastmm": fastmm_matcher}[name](
            job, Path(folder)
        )
        preprocessing_s = cpu_s() - started_s
        for batch in job["batches"]:
            matching_s, routes = 0.0, []
            for track in batch["tracks"]:
                match, read = prepare(track, batch["period_s"])
                started_s = time.process_time()
                try:
                    found = match()
                except RuntimeError:  # how Valhalla and OSRM say that nothing fits
                    found = None
                matching_s += time.process_time() - started_s
                routes.append([] if found is None else read(found))
            yield {"preprocessing_s": preprocessing_s, "matching_s": matching_s, "routes": routes}


if __name__ == "__main__":
    peer, jobs, results = sys.argv[1:]
    Path(results).write_text(json.dumps([list(outcomes(peer, job)) for job in json.loads(Path(jobs).read_text())]))
