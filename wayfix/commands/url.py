import shlex

import click


@click.command()
@click.option(
    "--env", "as_variables", is_flag=True, help='Print PG* variables instead, for eval "$(wayfix url --env)".'
)
def command(as_variables: bool) -> None:
    """Print a connection URL for psql and other clients."""
    from wayfix.workspace import Workspace, libpq_variables

    workspace = Workspace.current()
    with workspace.connect() as connection:
        if as_variables:
            for name, value in libpq_variables(connection).items():
                click.echo(f"export {name}={shlex.quote(value)}")
        else:
            click.echo(workspace.url())
