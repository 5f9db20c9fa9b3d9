"""One workspace's PostgreSQL server: created, started, stopped and recovered on demand."""

import hashlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import psutil
import psycopg

from wayfix import resources
from wayfix.errors import WayfixError
from wayfix.files import cache_folder, locked, write_privately
from wayfix.server.account import ServerAccount
from wayfix.server.runtime import published_udfs, runtime_prefix

OWNER = DATABASE = "wayfix"
START_TIMEOUT_S = 600  # recovery after a kill can take minutes
STOP_TIMEOUT_S = 20  # a shutdown during crash recovery can hang, and a kill loses nothing
# A server that lost a process recovers by itself, and stopping it would only make it begin again.
_RECOVERING = re.compile("the database system is (in recovery mode|starting up|not yet accepting connections)")

SETTINGS = {
    "search_path": "public",
    "timezone": "UTC",
    "log_timezone": "UTC",
    "shared_buffers": "512MB",
    "work_mem": "128MB",
    "maintenance_work_mem": "256MB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_wal_size": "4GB",
    "random_page_cost": "1.1",
    "jit": "off",  # PostGIS's cost figures set it off on queries that it only slows
    # A container's /dev/shm is too small for parallel joins.
    "dynamic_shared_memory_type": "sysv" if sys.platform == "linux" else "posix",
    # Statements and their details hold positions, which do not belong in a log.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


class EmbeddedServer:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._data = home / "database"
        self._log = home / "server.log"
        self._port_file = home / "tcp-port"
        self._account = ServerAccount()
        # Not in the workspace, whose path may be longer than the 107 bytes that a socket allows.
        self._sockets = Path(f"/tmp/wayfix-{os.geteuid()}-{hashlib.sha256(bytes(home)).hexdigest()[:16]}")

    @property
    def url(self) -> str:
        return f"postgresql://{OWNER}@/{DATABASE}?host={quote(str(self._sockets))}&port={self._port}"

    @property
    def tcp_port(self) -> int | None:
        return int(self._port_file.read_text()) if self._port_file.exists() else None

    @property
    def _port(self) -> int:
        """It is also part of the socket's name."""
        return self.tcp_port or 5432

    def open_tcp(self, port: int | None = None) -> int:
        """Listens on loopback from now on, for roles with a password. A new port takes a restart."""
        if self.tcp_port and port in (None, self.tcp_port):
            return self.tcp_port
        try:
            with socket.create_server(("127.0.0.1", port or 0)) as trial:
                chosen: int = trial.getsockname()[1]
        except OSError as error:
            raise WayfixError(f"cannot listen on port {port}: {error.strerror}") from error
        write_privately(self._port_file, str(chosen).encode())
        self.ensure_running()
        return chosen

    def close_tcp(self) -> None:
        if self.tcp_port:
            self._port_file.unlink()
            self.stop()

    def ensure_running(self) -> None:
        # Before any connection, so that another user cannot pose as the server.
        self._account.claim_folder(self._sockets)
        if self._answers():
            return
        with locked(self._home / "server.lock"):
            if self._answers():
                return
            self._stop_processes()
            if not self._data.exists():
                self._create()
            self._start()

    def has_database(self) -> bool:
        return self._data.exists()

    def stop(self) -> bool:
        """Whether anything was running."""
        if not self._data.exists():
            return False
        with locked(self._home / "server.lock"):
            was_running = self._stop_processes()
            shutil.rmtree(self._sockets, ignore_errors=True)
        return was_running

    def _answers(self) -> bool:
        """Whether the server is up, on this workspace's files and with this version's Python code."""
        deadline = time.monotonic() + START_TIMEOUT_S
        while time.monotonic() < deadline:
            try:
                with psycopg.connect(self.url, connect_timeout=30) as connection:
                    name = connection.execute("show cluster_name").fetchone()
                return self._data.exists() and name == (self._cluster_name(),)
            except psycopg.OperationalError as error:
                if "too many clients" in str(error):
                    raise
                if not _RECOVERING.search(str(error)):
                    break
                time.sleep(0.03)
        return False

    def _cluster_name(self) -> str:
        return f"wayfix-{self._data.stat().st_ino}-{resources.udfs_fingerprint()}-{self.tcp_port or 0}"

    def _processes(self) -> list[psutil.Process]:
        """Found by working folder, since the number in a stale lock file may by now be another program's."""
        folders = {str(self._data), f"{self._data} (deleted)"}
        return [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "postgres" and process.info["cwd"] in folders
        ]

    def _stop_processes(self) -> bool:
        processes = self._processes()
        pids = {process.pid for process in processes}
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.ppid() not in pids:
                    # The postmaster shuts down cleanly; a backend without one has nothing left to save.
                    is_postmaster = "-D" in process.cmdline()
                    process.send_signal(signal.SIGINT if is_postmaster else signal.SIGKILL)
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while remaining := self._processes():
            for process in remaining if time.monotonic() > deadline else []:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.05)
        for lock_file in (self._data / "postmaster.pid", *self._sockets.glob(".s.PGSQL.*.lock")):
            lock_file.unlink(missing_ok=True)
        return bool(processes)

    def _create(self) -> None:
        # Made aside and renamed, so that an interrupted start leaves no half-made database.
        draft = self._data.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        self._account.claim_folder(draft)
        options = f"-U {OWNER} -A reject -E UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8 -k"
        steps = [
            (["initdb", *options.split()], b""),
            (["postgres", "--single", "postgres"], f"create database {DATABASE}".encode()),
        ]
        for (program, *arguments), script in steps:
            process = self._run(program, draft, arguments)
            process.communicate(script)
            if process.returncode:
                raise self._failure("create its database")
        with (draft / "postgresql.conf").open("a") as configuration:
            configuration.write("include 'wayfix.conf'\n")
        draft.rename(self._data)

    def _configure(self) -> None:
        settings = SETTINGS | {
            "listen_addresses": "'127.0.0.1'" if self.tcp_port else "''",
            "port": str(self._port),
            "unix_socket_directories": f"'{self._sockets}'",
            "cluster_name": f"'{self._cluster_name()}'",
        }
        files = {
            "wayfix.conf": "".join(f"{name} = {value}\n" for name, value in settings.items()),
            "pg_hba.conf": (
                "local all all peer map=owner\n"
                f"host all {OWNER} all reject\n"
                f"host {DATABASE} all 127.0.0.1/32 scram-sha-256\n"
            ),
            "pg_ident.conf": f'owner "{self._account.user.pw_name}" all\n',
        }
        for name, text in files.items():
            (self._data / name).write_text(f"# Rewritten at every start. Use ALTER SYSTEM for settings.\n{text}")
            (self._data / name).chmod(0o644)

    def _start(self) -> None:
        self._account.claim_folder(self._data)
        self._account.claim_folder(self._sockets)
        self._configure()
        postmaster = self._run("postgres", self._data, ["-D", self._account.path_from_inside(self._data)])
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._answers():
            if postmaster.poll() is not None or time.monotonic() > deadline:
                port = f" on port {self.tcp_port}, which `wayfix access --close-tcp` gives up" if self.tcp_port else ""
                raise self._failure(f"start{port}")
            time.sleep(0.03)

    def _run(self, program: str, folder: Path, arguments: list[str]) -> subprocess.Popen[bytes]:
        prefix, udfs = runtime_prefix(), published_udfs()
        compiled = cache_folder() / "compiled"
        self._account.claim_folder(compiled)
        # Nothing is inherited: the user's zone, locale or Python path must not change a result.
        environment = {
            "PATH": f"{prefix}/bin:/usr/bin:/bin",
            "PGDATA": self._account.path_from_inside(folder),
            "LC_ALL": "C",
            "TZ": "UTC",
            "PROJ_DATA": f"{prefix}/share/proj",
            "PROJ_NETWORK": "OFF",
            "PYTHONHOME": str(prefix),
            "PYTHONPATH": str(udfs),
            "PYTHONNOUSERSITE": "1",
            "PYTHONUTF8": "1",
            "NUMBA_CACHE_DIR": str(compiled / prefix.name),
            # PostgreSQL shares out the cores, and one thread sums in one order.
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._log.touch(mode=0o600)
        with self._log.open("ab") as log:
            try:
                return self._account.start([prefix / "bin" / program, *arguments], folder, environment, log)
            except PermissionError as error:
                raise WayfixError(
                    f"the server's account may not run {prefix}: set WAYFIX_CACHE to an open folder"
                ) from error

    def _failure(self, action: str) -> WayfixError:
        last_lines = self._log.read_text(errors="replace").strip().splitlines()[-3:]
        return WayfixError(f"the embedded server could not {action}: {' '.join(last_lines)} (see {self._log})")
