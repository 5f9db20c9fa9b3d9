import shlex

import click

HIT_RATES = """
    select
        configuration,
        n_fixes,
        round(hit_rate::numeric, 3) as hit_rate,
        round(hit_rate_low::numeric, 2) || ' to ' || round(hit_rate_high::numeric, 2) as interval_95,
        round(median_accuracy_m::numeric, 1) as median_accuracy_m,
        round(median_error_m::numeric, 1) as median_error_m
    from analytics.accuracy_by_configuration
    order by configuration
"""


@click.command()
def command() -> None:
    """Simulate a case, build it, and write its report.

    It uses the workspace ./wayfix-demo unless WAYFIX_HOME names another, and refuses one that holds real evidence.
    """
    from wayfix.demo import build_demo, load_demo
    from wayfix.report.page import write_report
    from wayfix.results import print_results
    from wayfix.workspace import Workspace

    workspace = Workspace.current(default_home="wayfix-demo")
    report = workspace.home / "report.html"
    with workspace.connect() as connection:
        click.echo("Simulating and loading", err=True)
        load_demo(connection, workspace.folder("demo-files"))
        click.echo("Building (the first build also compiles the numerical code)", err=True)
        build_demo(workspace)
        connection.execute("select wayfix.set_access(shows_people => true)")
        write_report(workspace, report)
        click.echo("Hit rates of simulated phones:\n")
        print_results(connection.execute(HIT_RATES))
    click.echo(f"\nReport: {report}")
    click.echo(f"To query or stop this workspace: export WAYFIX_HOME={shlex.quote(str(workspace.home))}")
