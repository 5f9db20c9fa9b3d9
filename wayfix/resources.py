"""Where the SQL, dbt and server-side Python files are, and fingerprints that tell when they change."""

from functools import cache
from pathlib import Path

from wayfix_udfs import version

_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent

SQL = _ROOT / "sql"
DBT_PROJECT = _ROOT / "dbt_project"
UDFS = Path(version.__file__).parent


def udfs_fingerprint() -> str:
    return version.fingerprint()


@cache
def code_fingerprint() -> str:
    """Names everything that runs inside the server: revisions, SQL functions and the Python behind them."""
    return version.files_fingerprint(SQL, "functions/*.sql", "migrations/versions/*.py") + udfs_fingerprint()


def dbt_fingerprint() -> str:
    return version.files_fingerprint(DBT_PROJECT, "[!.]*.yml", "models/**/*.*", "macros/**/*.*", "tests/**/*.*")
