from pathlib import Path

import click


@click.command()
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="wayfix-report.html", show_default=True
)
def command(output: Path) -> None:
    """Write the results as one self-contained HTML file."""
    from wayfix.report.page import write_report
    from wayfix.workspace import Workspace

    write_report(Workspace.current(), output)
    click.echo(f"Wrote {output}", err=True)
