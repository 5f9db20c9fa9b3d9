import os
import re

import click

_DEFAULT_USERS = {"superset": "admin", "metabase": "admin@wayfix.example"}


@click.command()
@click.argument("tool", type=click.Choice(list(_DEFAULT_USERS)))
@click.argument("url")
@click.option("--user", help="An administrator of the tool. Default: admin, or for Metabase admin@wayfix.example.")
@click.option("--name", default="wayfix", show_default=True, help="Keeps several cases apart in one tool.")
@click.option("--replace", "replaces", is_flag=True, help="Point dashboards that show another workspace at this one.")
@click.option("--database-address", metavar="HOST[:PORT]", help="Where the tool reaches the database, if it differs.")
@click.option(
    "--tiles",
    metavar="URL",
    envvar="WAYFIX_MAP_TILES",
    help="Base map with {z}/{x}/{y}. Its server learns where you look. Default: none.",
)
@click.option("--allow-http", "allows_http", is_flag=True, help="Send passwords unencrypted to another host.")
def command(
    tool: str,
    url: str,
    user: str | None,
    name: str,
    replaces: bool,
    database_address: str | None,
    tiles: str | None,
    allows_http: bool,
) -> None:
    """Install or update dashboards in Superset or Metabase.

    URL is the tool's address. It connects as the dashboard role. The administrator's password comes from
    WAYFIX_SUPERSET_PASSWORD or WAYFIX_METABASE_PASSWORD, or is asked for.
    """
    from wayfix.dashboards import metabase, superset
    from wayfix.dashboards.api import Api, Order
    from wayfix.dashboards.source import read_source
    from wayfix.workspace import Workspace

    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise click.BadParameter("use up to 40 lower-case letters, digits, - and _", param_hint="--name")
    if tiles and not (tiles.startswith(("http://", "https://")) and all(f"{{{axis}}}" in tiles for axis in "zxy")):
        raise click.BadParameter("give a URL such as https://HOST/{z}/{x}/{y}.png", param_hint="--tiles")
    api = Api(url, allows_http)
    user = user or _DEFAULT_USERS[tool]
    password = os.environ.get(f"WAYFIX_{tool.upper()}_PASSWORD") or click.prompt(
        f"Password of {user}", hide_input=True, err=True
    )
    install = superset.install if tool == "superset" else metabase.install
    source = read_source(Workspace.current(), database_address)
    for address in install(api, source, Order(user, password, name, tiles, replaces)):
        click.echo(address)
