"""The per-user cache, and file locks between wayfix processes."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """Shared by all of a user's workspaces. It never holds evidence."""
    if chosen := os.environ.get("WAYFIX_CACHE"):
        return Path(chosen).absolute()
    if os.geteuid() == 0:
        # The server cannot run as root, and root's home is closed to the account that it runs as.
        return Path("/var/cache/wayfix")
    platform_cache = "Library/Caches" if sys.platform == "darwin" else ".cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / platform_cache) / "wayfix"


def _open_privately(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for the lock. The system releases it when its holder dies, so it cannot go stale."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a", opener=_open_privately) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def umask(mask: int) -> Iterator[None]:
    previous = os.umask(mask)
    try:
        yield
    finally:
        os.umask(previous)


def write_privately(path: Path, content: bytes) -> None:
    """A new file is for its owner's eyes only."""
    with open(path, "wb", opener=_open_privately) as file:
        file.write(content)
