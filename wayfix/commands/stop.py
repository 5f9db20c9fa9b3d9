import click


@click.command()
def command() -> None:
    """Stop the workspace's embedded server. The next command starts it again."""
    from wayfix.workspace import Workspace

    workspace = Workspace.current()
    was_running = workspace.server.stop()
    click.echo(f"{'Stopped the' if was_running else 'Found no running'} server of {workspace.home}", err=True)
