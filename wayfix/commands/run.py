from pathlib import Path

import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("inbox", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--settle",
    "settle_s",
    type=click.FloatRange(min=0),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long a file must have been left alone.",
)
@click.argument("dbt_options", nargs=-1, type=click.UNPROCESSED)
def command(inbox: Path, settle_s: float, dbt_options: tuple[str, ...]) -> None:
    """Load what is new in the folder INBOX, then build. For cron or a timer.

    A bad file moves to INBOX/set-aside and makes the exit status 1. A wayfix.toml holds the load options of its
    folder. Other options go to the build.
    """
    from wayfix.runs import run_once
    from wayfix.workspace import Workspace

    run = run_once(Workspace.current(), inbox, settle_s, dbt_options, click.echo)
    if run is None:
        click.echo("Another run is still at work; nothing was done.")
        return
    click.echo(f"{run.n_loaded} loaded, {run.n_waiting} still being written, {run.n_set_aside} set aside")
    for problem in run.problems:
        click.echo(f"Error: {problem}", err=True)
    if run.problems:
        raise SystemExit(1)
