"""What every benchmark topic uses: scratch workspaces, timed commands, peers' environments and a table of results."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from wayfix.files import cache_folder
from wayfix.workspace import Workspace

PEERS = Path(__file__).parent / "peers"
WAYFIX = (sys.executable, "-m", "wayfix")


@dataclass
class Bench:
    scratch: Path
    shared: Path  # holds `data`, if the real data sets are at hand
    scale: float = 1.0  # multiplies input sizes, for a quick trial

    def sized(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def record(self, measure: str, result: str, target: str = "") -> None:
        print(f"| {measure} | {result} | {target} |", flush=True)

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        """An empty workspace whose server is running."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as home:
            workspace = Workspace(Path(home).resolve())
            try:
                workspace.connect().close()
                yield workspace
            finally:
                workspace.server.stop()

    def wayfix(self, workspace: Workspace, *arguments: str | Path) -> float:
        """Runs the command as a user would, and gives the seconds that it took."""
        started = time.perf_counter()
        _run([*WAYFIX, *arguments], environment_of(workspace))
        return time.perf_counter() - started

    def peer(self, name: str, script: str, *arguments: str | Path, python: str = sys.executable) -> str:
        """Runs peers/NAME/SCRIPT in an environment made from peers/NAME/requirements.txt, and gives its output."""
        requirements = (PEERS / name / "requirements.txt").read_text()
        environment = cache_folder() / "peers" / name
        installed = environment / "requirements.txt"
        if not installed.exists() or installed.read_text() != requirements:
            _run([python, "-m", "venv", "--clear", environment])
            _run([environment / "bin/python", "-m", "pip", "install", "-r", PEERS / name / "requirements.txt"])
            installed.write_text(requirements)
        return _run([environment / "bin/python", "-I", PEERS / name / script, *arguments])


def environment_of(workspace: Workspace) -> dict[str, str]:
    return os.environ | {"WAYFIX_HOME": str(workspace.home), "WAYFIX_DATABASE_URL": ""}


def _run(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> str:
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{finished.stdout[-2000:]}{finished.stderr[-4000:]}")
    return finished.stdout
