"""Fills a workspace with simulated evidence, by way of real files."""

from pathlib import Path

import psycopg

from wayfix.errors import WayfixError
from wayfix.simulate import experiment
from wayfix_loaders import LoadOptions, load_paths

EXAMINER = "examiner"


def load_demo(connection: psycopg.Connection, folder: Path) -> None:
    if connection.execute("select from raw.loads where not is_simulated").rowcount:
        raise WayfixError("this workspace holds real evidence, and simulated data must not join it: use another one")

    def load(path: Path, **options: str | bool) -> None:
        # A spreadsheet's bytes differ each time it is written, so its hash would not show that it is loaded.
        if not connection.execute("select from raw.loads where path = %s", [str(path)]).rowcount:
            load_paths(connection, [path], LoadOptions(is_simulated=True, **options))

    files = experiment.write(experiment.simulate(), folder)
    for device, path in files.phones.items():
        load(path, subject=EXAMINER, device=device)
    for device, path in files.references.items():
        load(path, subject=EXAMINER, device=device, is_reference=True)
    load(files.logbook)
    load(files.towers)
