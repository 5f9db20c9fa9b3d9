import click


@click.command()
@click.argument("load_ids", nargs=-1, type=int)
def command(load_ids: tuple[int, ...]) -> None:
    """Hash the loaded files again and count their rows. Fails if a file is changed or missing, or rows are."""
    from wayfix.workspace import Workspace
    from wayfix_loaders.loads import verify

    n_checked = n_failed = 0
    with Workspace.current().connect() as connection:
        for verdict in verify(connection, load_ids):
            rows = "" if verdict.has_all_rows else ", but rows were added to or removed from the database"
            click.echo(f"load {verdict.load_id}: {verdict.file}: {verdict.file_state}{rows}")
            n_checked += 1
            n_failed += not verdict.is_sound
    if n_failed:
        raise click.ClickException(f"{n_failed} of {n_checked} loads failed verification")
    click.echo(f"{n_checked} loads verified.")
