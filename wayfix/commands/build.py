import click


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--all-tests", is_flag=True, help="Also run the unit tests, and data tests that others imply.")
@click.argument("dbt_options", nargs=-1, type=click.UNPROCESSED)
def command(all_tests: bool, dbt_options: tuple[str, ...]) -> None:
    """Bring the analytics schema up to date, and test it.

    Other options go to `dbt build`, such as --select, --full-refresh or --vars '{max_reference_gap_s: 30}'.
    """
    from wayfix.build import build
    from wayfix.workspace import Workspace

    build(Workspace.current(), dbt_options, all_tests=all_tests)
