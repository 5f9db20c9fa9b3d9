"""Map matching from files to analytics.matched_routes: accuracy, speed beside tuned peers, and personal routes."""

import json
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
import psycopg
import shapely

from benchmarks import matching_data as data
from benchmarks.harness import Bench
from benchmarks.matching_data import Journey
from wayfix.server.runtime import runtime_prefix
from wayfix.simulate.drives import Streets
from wayfix.workspace import Workspace
from wayfix_udfs.packed import Floats

_PORTO_TARGETS = {1: "0.2%", 6: "0.3%", 30: "1.5%", 60: "5.2%"}
_SEATTLE_TARGETS = {1: "0.1%", 30: "0.5%", 60: "", 90: ""}
_KUBICKA_MARGIN_M = 300
_PEER_DRIVES = {"Valhalla": 100, "fastmm": 100, "OSRM": 250}
_SCORED_DRIVES = 100
_NETWORK = ("analytics.road_edges", "intermediate.int_junctions_split", "analytics.road_links")

Link = tuple[int, int, float, Floats]  # source, target, km/h, line
Row = tuple[str, str, str]  # measure, result, target


def _built(bench: Bench, workspace: Workspace, model: str, *paths: Path) -> psycopg.Connection:
    bench.wayfix(workspace, "load", *paths)
    bench.wayfix(workspace, "build", "--select", model)
    return workspace.connect()


def _coordinates(wkb: bytes) -> Floats:
    return shapely.get_coordinates(shapely.from_wkb(wkb))


def stored_routes(connection: psycopg.Connection, devices: Sequence[str], table: str) -> list[list[Floats]]:
    routes: dict[str, list[Floats]] = {device: [] for device in devices}
    query = f"select device, st_asbinary(geom) from {table} where device = any(%s) order by started_at"
    for device, wkb in connection.execute(query.encode(), [list(devices)]):
        routes[device].append(_coordinates(wkb))
    return list(routes.values())


def scores(
    connection: psycopg.Connection, journeys: dict[str, Journey], table: str = "analytics.matched_routes"
) -> Floats:
    return _scored(list(journeys.values()), stored_routes(connection, list(journeys), table))


def _scored(journeys: Sequence[Journey], routes: Sequence[Sequence[Floats]]) -> Floats:
    return np.array([journey.wrong_and_true_m(route) for journey, route in zip(journeys, routes, strict=False)])


def _pooled(wrong_and_true_m: Floats) -> str:
    return f"{wrong_and_true_m[:, 0].sum() / wrong_and_true_m[:, 1].sum():.2%}"


def _thinned(journeys: dict[str, Journey], period_s: int) -> dict[str, Journey]:
    return {f"{period_s}s-{device}": journey.thinned(period_s) for device, journey in journeys.items()}


def _peer(bench: Bench, name: str, jobs: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    asked, answered = bench.scratch / "jobs.json", bench.scratch / "results.json"
    asked.write_text(json.dumps(jobs))
    # The wheels need a later Python than wayfix does, and the server's is one.
    bench.peer("matching", "match.py", name, asked, answered, python=str(runtime_prefix() / "bin/python"))
    return list(json.loads(answered.read_text()))


def _batch(journeys: Sequence[Journey], period_s: int, every: int = 1) -> dict[str, Any]:
    drives = (journey.drive.thinned(every) for journey in journeys)
    return {"period_s": period_s, "tracks": [np.column_stack([d.lon, d.lat, d.seconds]).tolist() for d in drives]}


def _accuracy(
    bench: Bench, workspace: Workspace, name: str, roads: Path, journeys: dict[str, Journey], targets: dict[int, str]
) -> list[Row]:
    sets = {period_s: _thinned(journeys, period_s) for period_s in targets}
    files = [data.write_fixes(bench.scratch / f"{name}-{period_s}.csv", each) for period_s, each in sets.items()]
    with _built(bench, workspace, "+matched_routes", roads, *files) as connection:
        return [
            (f"{name} at {period_s} s: mismatch", _pooled(scores(connection, each)), targets[period_s])
            for period_s, each in sets.items()
        ]


def _seattle(bench: Bench, folder: Path) -> list[Row]:
    with bench.workspace() as workspace:
        drive = {"drive": data.seattle(folder)}
        return _accuracy(bench, workspace, "Seattle", folder / "roads.csv.gz", drive, _SEATTLE_TARGETS)


def _kubicka(bench: Bench, folder: Path) -> list[Row]:
    archives = sorted(folder.glob("*.tar.xz"))
    cases = {path.name[:8]: data.kubicka(path, _KUBICKA_MARGIN_M) for path in archives[: bench.sized(len(archives))]}
    journeys = {name: journey for name, (journey, _) in cases.items()}
    roads = data.write_arcs(bench.scratch / "arcs.csv", np.concatenate([arcs for _, arcs in cases.values()]))
    fixes = data.write_fixes(bench.scratch / "kubicka.csv", journeys)
    with bench.workspace() as workspace, _built(bench, workspace, "+matched_routes", roads, fixes) as connection:
        results = {"wayfix": scores(connection, journeys)}
    jobs = []
    for journey, arcs in cases.values():
        ends = np.unique(arcs.reshape(-1, 2), axis=0, return_inverse=True)[1].reshape(-1, 2)
        links = [[*pair, arc] for pair, arc in zip(ends.tolist(), arcs.tolist(), strict=True)]
        jobs.append({"links": links, "reach_m": 600, "batches": [_batch([journey], 1, every) for every in (1, 10)]})
    answers = _peer(bench, "fastmm", jobs)
    for index, name in enumerate(("fastmm", "fastmm on every tenth fix")):
        results[name] = _scored(list(journeys.values()), [answer[index]["routes"][0] for answer in answers])
    rows = []
    for name, lengths_m in results.items():
        shares = lengths_m[:, 0] / lengths_m[:, 1]
        measure = f"Kubicka, {len(shares)} tracks, {name}: pooled mismatch; median; tracks within 3%"
        result = f"{_pooled(lengths_m)}; {np.median(shares):.2%}; {np.mean(shares <= 0.03):.0%}"
        rows.append((measure, result, "fastmm's; 1%; 75%" if name == "wayfix" else ""))
    return rows


def _car_links(connection: psycopg.Connection) -> list[Link]:
    """The roads that every matcher lets a car use."""
    rows = connection.execute("""
        select
            links.source, links.target, car_kmh,
            st_asbinary(case when is_forward then geom else st_reverse(geom) end)
        from analytics.road_links as links join analytics.road_edges using (edge_id)
        where profile = 'car' and not is_turn and car_kmh > 15
        order by link_id
    """)
    return [(source, target, kmh, _coordinates(wkb)) for source, target, kmh, wkb in rows]


def _cpu_s(workspace: Workspace, connection: psycopg.Connection, relation: str, devices: str = "%") -> float:
    """The server's CPU seconds to run a model for some devices, and store and index its rows in public.timed."""
    model = relation.partition(".")[2]
    query = next((workspace.home / "dbt/target/compiled").rglob(f"models/**/{model}.sql")).read_text()
    query = query.replace("true /* stale devices of trips */", f"trips.device like '{devices}'")
    connection.execute("set max_parallel_workers_per_gather = 0; drop table if exists public.timed")
    connection.execute(f"create table public.timed (like {relation} including storage including indexes)".encode())
    backend = psutil.Process(connection.info.backend_pid)
    before_s = sum(backend.cpu_times()[:2])
    connection.execute(f"insert into public.timed {query}".encode())
    return float(sum(backend.cpu_times()[:2]) - before_s)


def _store_drives(bench: Bench, workspace: Workspace, links: Sequence[Link]) -> dict[str, Journey]:
    """Stores fresh drives and as many others as trips, at each period, and gives the fresh ones."""
    n_drives = bench.sized(1000)
    drives = Streets(*zip(*links, strict=True)).random_drives(2 * n_drives, seed=6)
    names = [f"{group}-{number}" for group in ("fresh", "other") for number in range(n_drives)]
    journeys = {name: Journey(drive, [drive.route]) for name, drive in zip(names, drives, strict=True)}
    files = [data.write_fixes(bench.scratch / f"{s}.csv", _thinned(journeys, s)) for s in _PORTO_TARGETS]
    _built(bench, workspace, "+trips", *files).close()
    return {name: journeys[name] for name in names[:n_drives]}


def _speed(
    bench: Bench, workspace: Workspace, pbf: Path, links: Sequence[Link], fresh: dict[str, Journey]
) -> Iterator[Row]:
    samples = {name: list(fresh.values())[:count] for name, count in _PEER_DRIVES.items()}
    job = {"pbf": str(pbf), "reach_m": 2000, "links": [[*link[:2], link[3].tolist()] for link in links]}
    peers = {}
    for name, sample in samples.items():
        # At 1 s two of them are both faster and more accurate on every tenth fix. Their rates count all fixes.
        batches = [_batch(sample, s, 10 if s == 1 and name != "Valhalla" else s) for s in _PORTO_TARGETS]
        peers[name] = dict(zip(_PORTO_TARGETS, _peer(bench, name, [job | {"batches": batches}])[0], strict=True))

    with workspace.connect() as connection:
        matching_s = partial(_cpu_s, workspace, connection, "analytics.matched_routes")
        started = time.perf_counter()
        matching_s("60s-other-0")
        yield "One drive in a new session, with its imports", f"{time.perf_counter() - started:.1f} s", ""
        network_s = sum(_cpu_s(workspace, connection, relation) for relation in _NETWORK)
        for period_s in _PORTO_TARGETS:
            timed = _thinned(fresh, period_s)
            n_fixes = np.cumsum([len(journey.drive.lon) for journey in timed.values()])
            connection.execute("truncate wayfix.route_trees")
            # Other drives from cold time the cold case, and warm the table for the fresh ones.
            cold_s = network_s + matching_s(f"{period_s}s-other-%")
            rate = n_fixes[-1] / matching_s(f"{period_s}s-fresh-%")
            scored = dict(list(timed.items())[:_SCORED_DRIVES])
            rates = {
                name: n_fixes[len(samples[name]) - 1] / each[period_s]["matching_s"] for name, each in peers.items()
            }
            for name, each in peers.items():
                mismatch = _pooled(_scored(list(scored.values()), each[period_s]["routes"]))
                label = f"{len(samples[name])} simulated drives at {period_s} s, {name}: fixes/s; mismatch"
                yield label, f"{rates[name]:,.0f}; {mismatch}", ""
            best = max(rates, key=rates.__getitem__)
            label = f"{len(fresh):,} simulated drives at {period_s} s, wayfix"
            mismatch = _pooled(scores(connection, scored, "public.timed"))
            yield f"{label}: fixes/s; mismatch", f"{rate:,.0f} ({rate / rates[best]:.2f}x {best}); {mismatch}", "2x"
            peer_s = peers[best][period_s]["preprocessing_s"] + n_fixes[-1] / rates[best]
            yield f"{label}: from cold, network included", f"{cold_s:.1f} s", f"{best}'s {peer_s:.1f} s"


def _habits(bench: Bench, pbf: Path, links: Sequence[Link]) -> list[Row]:
    streets, path = Streets(*zip(*links, strict=True)), bench.scratch / "habits.csv"
    pd.concat(
        drive.thinned(6).fixes(f"driver-{driver}", data.START + pd.Timedelta(hours=8 * number))
        for driver in range(bench.sized(5))
        for number, drive in enumerate(streets.habitual_drives(40, seed=driver))
    ).to_csv(path, index=False)
    return _comparisons(bench, "Simulated drivers with habits", pbf, path, "personal above fastest")


def _cabs(bench: Bench, folder: Path) -> list[Row]:
    files = sorted(folder.glob("new_*.txt.xz"))
    fares = data.write_cabs(bench.scratch / "cabs.csv", files[: bench.sized(len(files))])
    return _comparisons(bench, "San Francisco cabs", folder / "sf_streets.tar.xz", fares)


def _comparisons(bench: Bench, label: str, roads: Path, fixes: Path, target: str = "") -> list[Row]:
    with bench.workspace() as workspace, _built(bench, workspace, "+route_comparisons", roads, fixes) as connection:
        return [
            (
                f"{label}, {n_trips} held-out trips, {method}: reproduced; length in common",
                f"{reproduced:.0%}; {in_common:.0%}",
                target if method == "personal" else "",
            )
            for method, n_trips, reproduced, in_common in connection.execute("""
                select method, count(*), avg(is_reproduced::integer), avg(share_in_common)
                from analytics.route_comparisons group by method order by method
            """)
        ]


def run(bench: Bench) -> None:
    folder = bench.shared / "data"
    if not folder.is_dir():
        bench.record("Map matching", f"not run: no real data in {bench.shared}")
        return
    pbf, drives = folder / "porto_alegre/roads.osm.pbf", list(data.porto_alegre(folder / "porto_alegre").items())
    with bench.workspace() as porto:
        rows = _accuracy(bench, porto, "Porto Alegre", pbf, dict(drives[: bench.sized(len(drives))]), _PORTO_TARGETS)
        with porto.connect() as connection:
            links = _car_links(connection)
        # What is not timed runs two at a time, the longest first. What is timed runs alone.
        with ThreadPoolExecutor(2) as pool:
            fresh = pool.submit(_store_drives, bench, porto, links)
            parts = [
                pool.submit(_kubicka, bench, folder / "kubicka"),
                pool.submit(_cabs, bench, folder / "san_francisco"),
                pool.submit(_habits, bench, pbf, links),
                pool.submit(_seattle, bench, folder / "seattle"),
            ]
        for row in chain(rows, *(part.result() for part in parts), _speed(bench, porto, pbf, links, fresh.result())):
            bench.record(*row)
