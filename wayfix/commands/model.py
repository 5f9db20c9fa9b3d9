from pathlib import Path

import click

_IS_SIMULATED = "select from wayfix._current_model('error_model') where provenance -> 'is_simulated' = 'true'"


@click.group()
def command() -> None:
    """Show the error model, or carry it from a lab to a case."""


@command.command("export")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def export_model(file: Path) -> None:
    """Write the model in use to FILE. It is JSON with scores and provenance, and holds no positions."""
    from wayfix import model_files
    from wayfix.workspace import Workspace

    sha256 = model_files.export_model(Workspace.current(), file)
    click.echo(f"Wrote {file}, SHA-256 {sha256}", err=True)


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def import_model(file: Path) -> None:
    """Check an exported model, and use it from the next build on."""
    from wayfix import model_files
    from wayfix.workspace import Workspace

    workspace = Workspace.current()
    version, sha256 = model_files.import_model(workspace, file)
    click.echo(f"{file}, SHA-256 {sha256}, is version {version} of the error model. Run `wayfix build`.", err=True)
    with workspace.connect() as connection:
        if connection.execute(_IS_SIMULATED).rowcount:
            click.echo("It was fitted to simulated data, so its radii say nothing about real devices.", err=True)


@command.command()
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV instead of aligned tables.")
def show(as_csv: bool) -> None:
    """Print the origin and held-out scores of the model in use."""
    from wayfix import model_files
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    with Workspace.current().connect() as connection:
        model_files.require_model(connection)
        print_results(connection.execute(model_files.CARD), as_csv)
