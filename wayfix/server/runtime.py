"""The programs of the embedded server, installed from conda-forge once per user."""

import hashlib
import json
import shutil
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wayfix import resources
from wayfix.errors import WayfixError
from wayfix.files import cache_folder, locked, umask

if TYPE_CHECKING:
    import rattler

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
_CONTENTS = "contents.json"


def installed_prefix() -> Path | None:
    return _prefix() if (_prefix() / "complete").exists() else None


def runtime_prefix(saved: Path | None = None) -> Path:
    """The folder that holds bin/postgres, installed first if need be: from conda-forge, or from `saved` packages."""
    prefix = _prefix()
    if not installed_prefix():
        with umask(_READABLE_BY_ALL), locked(prefix.with_suffix(".lock")):
            if not installed_prefix():
                shutil.rmtree(prefix, ignore_errors=True)
                print(f"Installing PostgreSQL, PostGIS and pgRouting into {prefix} (once only)", file=sys.stderr)
                _run(_install(prefix, saved), "install the embedded server")
                _compile_python(prefix)
                (prefix / "complete").touch()
    return prefix


def save_packages(folder: Path) -> None:
    """Downloads all that `runtime_prefix` needs on a machine like this one."""
    if folder.exists() and any(folder.iterdir()):
        raise WayfixError(f"{folder} is not empty")
    folder.mkdir(parents=True, exist_ok=True)
    _run(_download(folder), "download the embedded server")


def _prefix() -> Path:
    return cache_folder() / f"runtime-{hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:8]}"


def _run(work: Coroutine[Any, Any, None], purpose: str) -> None:
    import asyncio

    try:
        asyncio.run(work)
    except WayfixError:
        raise
    except Exception as error:  # rattler's errors share no base class
        raise WayfixError(
            f"could not {purpose} ({error}). Check the network, install from a pack (`wayfix runtime --help`), "
            "or set WAYFIX_DATABASE_URL to use a server of your own."
        ) from error


async def _solved() -> list["rattler.RepoDataRecord"]:
    import rattler

    records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
    print(f"{len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB", file=sys.stderr)
    return records


async def _install(prefix: Path, saved: Path | None) -> None:
    import rattler

    if saved:
        records = [await rattler.RepoDataRecord.from_package_archive(path) for path in _checked_packages(saved)]
    else:
        records = await _solved()
    await rattler.install(records, prefix, show_progress=True)


async def _download(folder: Path) -> None:
    import rattler.package_streaming
    from tqdm import tqdm

    records = await _solved()
    client = rattler.Client.default_client()
    for record in tqdm(records, unit="package", leave=False):
        await rattler.package_streaming.download_to_path(client, record.url, folder / record.file_name)
    hashes = {record.file_name: (record.sha256 or b"").hex() for record in records}
    (folder / _CONTENTS).write_text(json.dumps({"packages": PACKAGES, "sha256": hashes}, indent=1))
    _checked_packages(folder)


def _checked_packages(folder: Path) -> list[Path]:
    if not (folder / _CONTENTS).is_file():
        raise WayfixError(f"{folder} was not made by `wayfix runtime save`: it has no {_CONTENTS}")
    contents = json.loads((folder / _CONTENTS).read_bytes())
    if tuple(contents["packages"]) != PACKAGES:
        raise WayfixError(f"{folder} was saved by another version of wayfix")
    for name, sha256 in contents["sha256"].items():
        if not (folder / name).is_file() or hashlib.sha256((folder / name).read_bytes()).hexdigest() != sha256:
            raise WayfixError(f"{folder / name} is missing or damaged")
    return [(folder / name).resolve() for name in contents["sha256"]]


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
