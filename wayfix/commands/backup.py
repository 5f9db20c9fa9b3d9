from pathlib import Path

import click


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the workspace's whole database to FILE. The original evidence files are not in it."""
    from wayfix.backups import back_up
    from wayfix.workspace import Workspace

    back_up(Workspace.current(), file)
    click.echo(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB)")
