from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wayfix_loaders.options import DATE_ORDERS

if TYPE_CHECKING:
    from wayfix_loaders.outcomes import Outcome

_MOST_SKIPPED_SHOWN = 50


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
@click.option("--subject", help="The person or vehicle that carried the devices.  [default: default]")
@click.option("--device", help="The device's name.  [default: the file's own, else a new one named after the file]")
@click.option("--reference", "is_reference", is_flag=True, help="These fixes are ground truth.")
@click.option("--timezone", help="Zone of times that have none, such as UTC, Europe/Amsterdam or +02:00.")
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="How to read a date such as 03/04/2024.")
@click.option("--date", type=click.DateTime(["%Y-%m-%d"]), help="Date of the first record of a log that lacks one.")
@click.option(
    "--week-rollovers", type=click.IntRange(0, 3), default=0, help="Add 1,024 weeks to NMEA dates this often."
)
@click.option("--mapping", type=click.Path(path_type=Path), help="A file that says what the columns of a table mean.")
@click.option("--crs", help="Coordinate system of a file that does not state it, such as EPSG:28992.")
@click.option("--simulated", "is_simulated", is_flag=True, help="Mark the data as simulated.")
def command(paths: tuple[Path, ...], date: datetime | None, mapping: Path | None, **options: Any) -> None:
    """Load files, folders and archives. Formats are found by content, and a bad file changes nothing."""
    from wayfix.workspace import Workspace
    from wayfix_loaders import BadInput, LoadOptions, load_paths

    mapping_text = mapping.read_text(encoding="utf-8-sig", errors="replace") if mapping else None
    load_options = LoadOptions(**options, first_date=date.date() if date else None, mapping=mapping_text)
    n_skipped = 0

    def show(outcome: "Outcome") -> None:
        nonlocal n_skipped
        n_skipped += outcome.status == "skipped"
        if outcome.status != "skipped" or n_skipped <= _MOST_SKIPPED_SHOWN:
            click.echo(outcome)

    failures = []
    workspace = Workspace.current()
    with workspace.connect() as connection:
        try:
            load_paths(
                connection, paths, load_options, on_outcome=show, shows_progress=True, workspace_folder=workspace.home
            )
        except BadInput as error:
            failures = str(error).splitlines()
    if n_skipped > _MOST_SKIPPED_SHOWN:
        click.echo(f"{n_skipped - _MOST_SKIPPED_SHOWN:,} more files were skipped.")
    for failure in failures:
        click.echo(f"Error: {failure}", err=True)
    if failures:
        raise SystemExit(1)
