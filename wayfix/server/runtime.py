"""The programs of the embedded server, installed from conda-forge once per user."""

import hashlib
import shutil
import sys
from pathlib import Path

from wayfix import resources
from wayfix.errors import WayfixError
from wayfix.files import cache_folder, locked, umask

# pgRouting 3.8 is built against Python 3.12, whichever Python runs the command.
PACKAGES = (
    "postgresql 17.*",
    "postgis 3.6.*",
    "pgrouting 3.8.*",
    "postgresql-plpython 17.*",
    "python 3.12.*",
    "numba",
    "scikit-learn",
    "scipy",
    "timezonefinder",
)
_READABLE_BY_ALL = 0o022


def runtime_prefix() -> Path:
    """The folder that holds bin/postgres, installed first if need be."""
    prefix = cache_folder() / f"runtime-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:8]}"
    complete = prefix / "complete"
    if not complete.exists():
        with umask(_READABLE_BY_ALL), locked(prefix.with_suffix(".lock")):
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _install(prefix)
                complete.touch()
    return prefix


def _install(prefix: Path) -> None:
    import asyncio

    import rattler

    async def solve_and_install() -> None:
        records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
        print(f"{len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB", file=sys.stderr)
        await rattler.install(records, prefix, show_progress=True)

    print(f"Installing PostgreSQL, PostGIS and pgRouting into {prefix} (once only)", file=sys.stderr)
    try:
        asyncio.run(solve_and_install())
    except Exception as error:  # rattler's errors share no base class
        raise WayfixError(
            f"could not install the embedded server from conda-forge ({error}). "
            "Check the network, or set WAYFIX_DATABASE_URL to use a server of your own."
        ) from error
    _compile_python(prefix)


def _compile_python(prefix: Path) -> None:
    """The server may not write here, and would otherwise compile any module without bytecode at every import."""
    import subprocess

    libraries = [str(path) for path in prefix.glob("lib/python3.??")]
    subprocess.run(
        [prefix / "bin/python", "-I", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/", *libraries], check=False
    )


def published_udfs() -> Path:
    """A folder for the server's Python path, with a copy of wayfix_udfs.

    The copy is named by its content: the server need not reach the user's environment, and numba, which watches
    only a kernel's own file, can never run code compiled for another version.
    """
    folder = cache_folder() / f"udfs-{resources.udfs_fingerprint()}"
    with umask(_READABLE_BY_ALL), locked(cache_folder() / "udfs.lock"):
        if not folder.exists():
            draft = cache_folder() / "udfs-draft"
            shutil.rmtree(draft, ignore_errors=True)
            for source in resources.UDFS.glob("**/*.py"):
                copy = draft / resources.UDFS.name / source.relative_to(resources.UDFS)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)
            draft.rename(folder)
    return folder
