"""Runs the topics, and prints their results as Markdown tables."""

import importlib
import os
import platform
import tempfile
import traceback
from pathlib import Path

import click

from benchmarks.harness import Bench

TOPICS = (
    "accuracy",
    "loading",
    "sources",
    "errors",
    "mobility",
    "matching",
    "destinations",
    "toolbox",
    "privacy",
    "shapes",
    "functions",
)
# Run only when named, or with `all`.
LONG_TOPICS = ("scale", "faults")


@click.command()
@click.argument("topics", nargs=-1, type=click.Choice((*TOPICS, *LONG_TOPICS, "all")))
@click.option("--scale", default=1.0, help="Multiply input sizes by this, for a quick trial.")
@click.option("--shared", envvar="WAYFIX_TEST_DATA", default="../shared", help="The folder that holds the real `data`.")
def main(topics: tuple[str, ...], scale: float, shared: str) -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failed = []
    for topic in TOPICS + LONG_TOPICS if "all" in topics else topics or TOPICS:
        print(f"\n## {topic.capitalize()}\n\n| Measure | Result | Target |\n|---|---|---|")
        try:
            with tempfile.TemporaryDirectory(prefix="wayfix-bench-") as scratch:
                bench = Bench(Path(scratch), Path(shared).resolve(), scale)
                importlib.import_module(f"benchmarks.{topic}").run(bench)
        except Exception:  # The other topics are still worth their hour.
            traceback.print_exc()
            failed.append(topic)
    if failed:
        raise click.ClickException(f"these topics failed: {', '.join(failed)}")


main()
