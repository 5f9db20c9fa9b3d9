import sys

import click


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV instead of an aligned table.")
def command(query: str, as_csv: bool) -> None:
    """Run SQL and print its results, always with a header. A QUERY of - is read from standard input."""
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    with Workspace.current().connect() as connection:
        connection.add_notice_handler(
            lambda notice: click.echo(f"{notice.severity}: {notice.message_primary}", err=True)
        )
        print_results(connection.execute((sys.stdin.read() if query == "-" else query).encode()), as_csv)
