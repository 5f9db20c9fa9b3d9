"""The embedded server, driven as a user would."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import psycopg
import pytest

from wayfix.server.runtime import runtime_prefix
from wayfix.workspace import Workspace

ROOT = Path(__file__).parents[2]


def run(home, *command, **options):
    environment = os.environ | {"WAYFIX_HOME": str(home), "WAYFIX_DATABASE_URL": "", "TZ": "Asia/Tokyo"}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False, **options)


def wayfix(home, *arguments):
    finished = run(home, sys.executable, "-m", "wayfix", *arguments)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    # Too long for a socket, and with what a shell or a configuration file would trip over.
    home = tmp_path_factory.mktemp("long") / ("case 'one' " + "x" * 120)
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda _: wayfix(home, "sql", "select 1 as n", "--csv"), range(3))) == {"n\n1\n"}
    wayfix(home, "sql", "create table kept as select 7 as n")
    yield home
    wayfix(home, "stop")


def postmaster(home):
    return psutil.Process(int((home / "database/postmaster.pid").read_text().split()[0]))


def test_it_is_private_and_in_utc(home):
    assert home.stat().st_mode & 0o077 == 0
    assert postmaster(home).net_connections("inet") == []
    assert wayfix(home, "sql", "--csv", "select to_timestamp(0) as at") == "at\n1970-01-01 00:00:00+00\n"


def test_it_recovers_from_a_kill_that_leaves_a_busy_backend(home):
    busy = "select count(*) from (select generate_series(1, 1e12::bigint)) as endless"
    with subprocess.Popen(
        [runtime_prefix() / "bin/psql", wayfix(home, "url").strip(), "-c", busy], stderr=subprocess.DEVNULL
    ):
        while "endless" not in wayfix(home, "sql", "select query from pg_stat_activity where pid <> pg_backend_pid()"):
            pass
        postmaster(home).kill()
        assert wayfix(home, "sql", "table kept", "--csv") == "n\n7\n"


def test_a_server_that_is_recovering_is_left_to_finish(home):
    url, server = wayfix(home, "url").strip(), postmaster(home)
    with psycopg.connect(url, autocommit=True) as connection:
        # Enough to replay that the recovery is still going when the next command comes.
        connection.execute(
            "create table many as select 1 as n; commit; insert into many select generate_series(2, 1e6)"
        )
        psutil.Process(connection.info.backend_pid).kill()
    while "reinitializing" not in (home / "server.log").read_text():
        pass
    with Workspace(home).connect() as connection:
        assert connection.execute("select count(*) from many").fetchone() == (1_000_000,)
    assert postmaster(home) == server


def test_a_stale_lock_that_names_a_living_process_is_cleared(home):
    lock = (home / "database/postmaster.pid").read_text().splitlines()
    wayfix(home, "stop")
    (home / "database/postmaster.pid").write_text("\n".join([str(os.getpid()), *lock[1:]]))
    assert wayfix(home, "sql", "table kept", "--csv") == "n\n7\n"


def test_a_copied_workspace_opens(home, tmp_path):
    wayfix(home, "stop")
    copy = shutil.copytree(home, tmp_path / "copy")
    try:
        assert wayfix(copy, "sql", "table kept", "--csv") == "n\n7\n"
    finally:
        wayfix(copy, "stop")


def test_plain_alembic_and_dbt_work(home, tmp_path):
    for arguments in (["upgrade", "head"], ["check"]):
        finished = run(home, sys.executable, "-m", "alembic", *arguments, cwd=ROOT)
        assert finished.returncode == 0, finished.stdout + finished.stderr
    dbt = f"{sys.executable} -m dbt.cli.main"
    script = f"""
        set -e; eval "$({sys.executable} -m wayfix url --env)"
        export DBT_TARGET_PATH={tmp_path} DBT_LOG_PATH={tmp_path}
        {dbt} build --select +fixes
    """
    finished = run(home, "sh", "-c", script, cwd=ROOT / "dbt_project")
    assert finished.returncode == 0, finished.stdout
    assert wayfix(home, "sql", "select device from analytics.fixes", "--csv") == "device\n"
