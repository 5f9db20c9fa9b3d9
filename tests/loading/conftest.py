"""Loading into a database that is rolled back after each test."""

from pathlib import Path

import pytest

from tests.cases import Case
from wayfix_loaders import BadInput, LoadOptions, load_paths
from wayfix_loaders.outcomes import Outcome
from wayfix_loaders.tables import metadata

_COUNTS = " union all ".join(f"select '{name}', count(*) from {name}" for name in metadata.tables)
_UNBALANCED = """
    select load_id from raw.loads
    where n_read <> (select sum(n_records) from raw.load_contents where load_id = loads.load_id)
        + (select coalesce(sum(n_records), 0) from raw.skipped_records where load_id = loads.load_id)
        or n_read <> n_loaded + n_rejected + n_unused
        or (select count(*) from raw.fixes where load_id = loads.load_id) <> (
            select coalesce(sum(n_rows), 0) from raw.load_contents
            where load_id = loads.load_id and table_name = 'fixes'
        )
"""


class Loader:
    """Every load is checked to account for its records, and every refusal to change nothing."""

    def __init__(self, case: Case, folder: Path):
        self.connection, self.folder = case.connection, folder
        self.rows, self.row, self.value = case.rows, case.row, case.value

    def write(self, name: str | Path, content: str | bytes | None = None) -> Path:
        path = self.folder / name
        if content is not None:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load_all(self, name, content=None, **options) -> list[Outcome]:
        outcomes = load_paths(self.connection, [self.write(name, content)], LoadOptions(**options))
        assert self.rows(_UNBALANCED) == []
        return outcomes

    def load(self, name, content=None, **options) -> Outcome:
        (outcome,) = self.load_all(name, content, **options)
        return outcome

    def refusal(self, name, content=None, **options) -> str:
        before = self.counts()
        with pytest.raises(BadInput) as raised:
            self.load_all(name, content, **options)
        assert self.counts() == before
        assert "\n" not in str(raised.value)
        return str(raised.value)

    def counts(self) -> dict[str, int]:
        return {table: count for table, count in self.connection.execute(_COUNTS) if count}

    def fixes(self, columns: str = "*") -> list:
        """In file order. `at` is the instant as UTC text without its zone."""
        return self.rows(
            f"select {columns} from (select *, (fixed_at at time zone 'UTC')::text as at from raw.fixes) as fixes"
            " join raw.devices using (subject_id, device_id) order by load_id, record_number, fix_id"
        )

    def column(self, name: str) -> list:
        return [value for (value,) in self.fixes(name)]


@pytest.fixture
def loader(db, tmp_path) -> Loader:
    return Loader(db, tmp_path)
