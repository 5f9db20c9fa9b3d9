from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill an empty workspace from a backup. A backup is a program for the server: restore only your own."""
    from wayfix.backups import restore
    from wayfix.workspace import Workspace

    restore(Workspace.current(), file)
    click.echo(f"Restored {file}")
