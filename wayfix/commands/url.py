import shlex

import click


@click.command()
@click.option(
    "--env", "as_variables", is_flag=True, help='Print PG* variables instead, for eval "$(wayfix url --env)".'
)
@click.option("--role", type=click.Choice(["loader", "analyst", "dashboard"]), help="Log in as this, not as the owner.")
@click.option("--tcp", is_flag=True, help="Open the embedded server to the role on 127.0.0.1, with a password.")
@click.option("--port", type=click.IntRange(1024, 65535), help="The port for --tcp. Default: the last, or a free one.")
@click.option("--new-password", is_flag=True, help="Replace the role's password.")
def command(as_variables: bool, role: str | None, tcp: bool, port: int | None, new_password: bool) -> None:
    """Print a connection URL for psql and other clients."""
    import psycopg

    from wayfix.access import role_url
    from wayfix.resources import DBT_PROJECT
    from wayfix.workspace import Workspace, libpq_variables

    if not role and (tcp or port or new_password):
        raise click.UsageError("--tcp, --port and --new-password need --role: the owner never logs in by password")
    workspace = Workspace.current()
    if role:
        url = role_url(workspace, role, over_tcp=tcp or bool(port), port=port, new_password=new_password)
    else:
        workspace.connect().close()
        url = workspace.url()
    if as_variables:
        with psycopg.connect(url) as connection:
            for name, value in libpq_variables(connection).items():
                click.echo(f"export {name}={shlex.quote(value)}")
        click.echo(f"export WAYFIX_DBT_PROJECT={shlex.quote(str(DBT_PROJECT))}")
    else:
        click.echo(url)
