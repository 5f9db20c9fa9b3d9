from pathlib import Path

import click


@click.group()
def command() -> None:
    """Install the embedded server, or pack it for an offline lab."""


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def save(folder: Path) -> None:
    """Download the server's packages into FOLDER. `make pack` does this, and adds wayfix itself."""
    from wayfix.server.runtime import save_packages

    save_packages(folder)


@command.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
def install(folder: Path | None) -> None:
    """Install the server from the packages in FOLDER, or else from conda-forge."""
    from wayfix.server.runtime import runtime_prefix

    click.echo(runtime_prefix(folder))
