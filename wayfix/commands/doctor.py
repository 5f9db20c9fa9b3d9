import click


@click.command()
def command() -> None:
    """Say what is wrong with this set-up. The exit status is 1 if there is a fault."""
    from wayfix.doctor import examine
    from wayfix.workspace import Workspace

    has_fault = False
    for level, text in examine(Workspace.current()):
        click.echo(f"{level:6}{' '.join(text.split())}")
        has_fault |= level == "fault"
    if has_fault:
        raise SystemExit(1)
