import sys
import tempfile
from pathlib import Path

import click

_FORMATS = ("csv", "geojson", "kml", "parquet")


@click.command()
@click.argument("query")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
@click.option(
    "--format", "format_name", type=click.Choice(_FORMATS, False), help="[default: by the file's ending, else csv]"
)
@click.option("--radius", metavar="COLUMN", help="The metres that KML draws as a circle.  [default: accuracy_m]")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(query: str, output: Path | None, format_name: str | None, radius: str | None, force: bool) -> None:
    """Write a query's rows as CSV, GeoJSON, KML or Parquet.

    QUERY is one select, a relation of schema analytics such as `fixes`, or - for standard input.
    """
    from wayfix.export import export
    from wayfix.workspace import Workspace

    format_name = format_name or (output.suffix[1:].lower() if output else "csv")
    if format_name not in _FORMATS:
        raise click.UsageError(f"end the file's name in .{', .'.join(_FORMATS)}, or give --format")
    if radius and format_name != "kml":
        raise click.UsageError("--radius is for KML only")
    if output is None and format_name == "parquet" and sys.stdout.isatty():
        raise click.UsageError("Parquet is binary: name a file with -o")
    if output and output.exists() and not (force and output.is_file()):
        raise click.ClickException(f"{output} exists; choose another name, or replace a file with --force")
    if output and not output.parent.is_dir():
        raise click.ClickException(f"there is no folder {output.parent}")
    query = sys.stdin.read() if query == "-" else query
    with Workspace.current().connect() as connection:
        if output is None:
            export(connection, query, sys.stdout.buffer, format_name, radius)
            return
        # Half a file would pass for a whole one, so it gets its name last.
        with tempfile.TemporaryDirectory(prefix=".wayfix-", dir=output.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                n_rows = export(connection, query, file, format_name, radius)
            draft.replace(output)
    click.echo(f"{output}: {n_rows:,} rows", err=True)
