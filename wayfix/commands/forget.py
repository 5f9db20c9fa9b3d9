import click

EXTENT = """
    select
        (select count(*) from raw.devices where subject_id = subjects.subject_id),
        (select coalesce(sum(n_records), 0) from raw.load_contents where subject_id = subjects.subject_id)
    from raw.subjects where subject = %s
"""


@click.command()
@click.argument("subject")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def command(subject: str, yes: bool) -> None:
    """Erase SUBJECT from every table. The models are fitted again without it. This cannot be undone."""
    from wayfix.access import require_owner
    from wayfix.erasure import forget
    from wayfix.workspace import Workspace

    workspace = Workspace.current()
    with workspace.connect() as connection:
        require_owner(connection, "erase a subject")
        if (extent := connection.execute(EXTENT, [subject]).fetchone()) is None:
            raise click.ClickException(f"there is no subject {subject!r}; raw.subjects lists them")
        if not yes:
            click.confirm("Erase {!r} (devices: {:,}, records: {:,})?".format(subject, *extent), abort=True, err=True)
        erasure = forget(workspace, connection, subject)
    for table, n_rows in erasure.n_rows.items():
        click.echo(f"{table}: {n_rows:,} deleted")
    click.echo("Reports, releases and backups made earlier are unchanged, and so are the files that it came from:")
    for path in erasure.files:
        click.echo(f"  {path!r}")
    for path in erasure.telling_paths:
        click.echo(f"Still loaded for its other records, under a path that has the name in it: {path!r}")
