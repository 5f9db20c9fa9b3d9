"""Fills a workspace with simulated evidence for every analysis, by way of real files."""

from pathlib import Path
from typing import Any

import psycopg

from wayfix.errors import WayfixError
from wayfix.runs import run_once
from wayfix.simulate import commuters, drivers, drives, experiment, people, scans, surroundings
from wayfix.workspace import Workspace
from wayfix_loaders import LoadOptions, load_paths

EXAMINER = "examiner"
Files = list[tuple[Path, dict[str, Any]]]  # each with its options for loading


def load_demo(connection: psycopg.Connection, folder: Path) -> None:
    if connection.execute("select from raw.loads where not is_simulated").rowcount:
        raise WayfixError("this workspace holds real evidence, and simulated data must not join it: use another one")
    files = write_experiment(folder)
    for simulator in (drives, drivers, people, commuters, surroundings):
        files += simulator.write_demo(folder)
    load_simulated(connection, files)


def load_simulated(connection: psycopg.Connection, files: Files) -> None:
    for path, options in files:
        # A spreadsheet's bytes differ each time it is written, so its hash would not show that it is loaded.
        if not connection.execute("select from raw.loads where path = %s", [str(path)]).rowcount:
            load_paths(connection, [path], LoadOptions(is_simulated=True, **options))


def build_demo(workspace: Workspace) -> None:
    """Builds as a scheduled run does, so that there is a run on record."""
    run = run_once(workspace, workspace.folder("demo-inbox"), 0, [], lambda outcome: None)
    if run is None or run.problems:
        raise WayfixError("; ".join(run.problems) if run else "another run is at work in this workspace")


def write_experiment(folder: Path) -> Files:
    """Only these two phones have ground truth."""
    simulated = experiment.simulate()
    files = experiment.write(simulated, folder)
    examiner: dict[str, Any] = {"subject": EXAMINER}
    return [
        *((path, examiner | {"device": device}) for device, path in files.phones.items()),
        *((path, examiner | {"device": device, "is_reference": True}) for device, path in files.references.items()),
        (files.logbook, {}),
        (files.towers, {}),
        (scans.write_demo(folder, simulated), examiner),
    ]
