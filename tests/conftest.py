"""One real server per test process, and throwaway databases cloned from a template on it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hypothesis
import pytest

from tests.cases import Case, Databases
from wayfix.workspace import Workspace

hypothesis.settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
hypothesis.settings.load_profile("quick")

SHARED = Path(os.environ.get("WAYFIX_TEST_DATA") or Path(__file__).parents[2] / "shared")


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder with real `data` and `samples`, which are not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"no real data in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def databases(tmp_path_factory) -> Iterator[Databases]:
    embedded = Workspace(tmp_path_factory.mktemp("server"))
    try:
        yield Databases(embedded)
    finally:
        embedded.server.stop()


@pytest.fixture(scope="session")
def new_case(databases, tmp_path_factory):
    """For fixtures of a wider scope: `with new_case() as case: ...`."""

    @contextmanager
    def new_case() -> Iterator[Case]:
        with databases.cloned() as url, Case(Workspace(tmp_path_factory.mktemp("case"), url)) as case:
            yield case

    return new_case


@pytest.fixture
def case(new_case) -> Iterator[Case]:
    """An empty workspace with the schema and functions."""
    with new_case() as case:
        yield case


@pytest.fixture(scope="session")
def _function_case(new_case) -> Iterator[Case]:
    with new_case() as case:
        yield case


@pytest.fixture
def db(_function_case) -> Iterator[Case]:
    """For testing functions: one long-lived backend, with all that the test does rolled back."""
    with _function_case.connection.transaction(force_rollback=True):
        yield _function_case
