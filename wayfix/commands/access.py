import click

STATUS = """
    select
        case when shows_people then 'shown' else 'hidden' end as people,
        min_subjects,
        %s::integer as tcp_port,
        wayfix.role_name('loader') as loader,
        wayfix.role_name('analyst') as analyst,
        wayfix.role_name('dashboard') as dashboard
    from wayfix.access_settings
"""


@click.command()
@click.option("--show-people/--hide-people", default=None, help="Whether dashboards may show single people.")
@click.option("--min-subjects", type=click.IntRange(2, 10**6), help="Fewest subjects in a group that they show.")
@click.option("--close-tcp", is_flag=True, help="Close the port that `wayfix url --tcp` opened.")
def command(show_people: bool | None, min_subjects: int | None, close_tcp: bool) -> None:
    """Show or change what dashboards may see. `wayfix url --role` gives the logins."""
    from wayfix.access import require_owner
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    workspace = Workspace.current()
    if close_tcp:
        if workspace.own_server_url:
            raise click.UsageError("--close-tcp is for the embedded server")
        workspace.server.close_tcp()
    with workspace.connect() as connection:
        if show_people is not None or min_subjects:
            require_owner(connection, "change access")
            connection.execute("select wayfix.set_access(%s, %s)", [show_people, min_subjects])
        print_results(connection.execute(STATUS, [None if workspace.own_server_url else workspace.server.tcp_port]))
