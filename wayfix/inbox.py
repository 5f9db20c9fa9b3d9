"""Finds what is ready to load in an inbox folder, and sets bad files aside."""

import dataclasses
import hashlib
import itertools
import os
import time
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePosixPath

import msgspec
import psutil

from wayfix_loaders import BadInput, LoadOptions, archives, takeout

OPTIONS_FILE = "wayfix.toml"
SET_ASIDE = "set-aside"
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp")
_SHAPEFILE_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd")


class _Options(msgspec.Struct, forbid_unknown_fields=True):
    """The options of `wayfix load`, as wayfix.toml spells them."""

    subject: str | None = None
    device: str | None = None
    is_reference: bool = msgspec.field(default=False, name="reference")
    timezone: str | None = None
    date_order: str | None = msgspec.field(default=None, name="date-order")
    first_date: date | None = msgspec.field(default=None, name="date")
    week_rollovers: int = msgspec.field(default=0, name="week-rollovers")
    mapping: str | None = None
    crs: str | None = None
    is_simulated: bool = msgspec.field(default=False, name="simulated")


@dataclasses.dataclass(frozen=True)
class Delivery:
    """What is loaded in one go: a file, a folder, a shapefile with its companions, or the parts of a Takeout."""

    paths: list[Path]
    files: list[Path]
    options: LoadOptions

    def fingerprint(self) -> str:
        """Changes when a file does. It reveals no name, so it can outlive a subject who is forgotten."""
        states = [(str(path), status.st_size, status.st_mtime_ns) for path, status in _statuses(self.files)]
        return hashlib.sha256(repr(states).encode()).hexdigest()

    def is_complete(self, settle_s: float, being_written: set[str]) -> bool:
        # A copy can keep the original's modification time, but not its change time.
        last_change = max((status.st_ctime for _, status in _statuses(self.files)), default=time.time())
        return (
            bool(self.paths)
            and time.time() - last_change >= settle_s
            and not any(path.suffix.lower() in _UNFINISHED or str(path) in being_written for path in self.files)
        )


def deliveries(folder: Path, problems: list[str], inherited: dict[str, object] | None = None) -> Iterator[Delivery]:
    """A folder with an options file is an inbox of its own. If that file is faulty, all in the folder waits."""
    try:
        stated = (inherited or {}) | _stated_options(folder / OPTIONS_FILE)
        options = _load_options(stated)
        entries = sorted(path for path in folder.iterdir() if _is_content(path))
    except (ValueError, OSError, BadInput) as error:
        problems.append(f"{folder / OPTIONS_FILE}: {error}")
        return
    files = [path for path in entries if path.is_file() and str(path) != stated.get("mapping")]
    yield from _file_deliveries(files, options)
    for entry in entries:
        if entry.is_dir() and any(entry.rglob(OPTIONS_FILE)):
            yield from deliveries(entry, problems, stated)
        elif entry.is_dir() and (inside := sorted(path for path in entry.rglob("*") if path.is_file())):
            yield Delivery([entry], inside, options)


def files_being_written() -> set[str]:
    """Those of the programs that this user may look into. A stalled transfer leaves its file's times alone."""
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"
    }


def set_aside(inbox: Path, paths: Iterable[Path], reason: str) -> None:
    """Moves the files under set-aside/, never over an earlier one, each with the reason beside it."""
    for path in paths:
        wanted = inbox / SET_ASIDE / path.relative_to(inbox)
        candidates = itertools.chain([wanted], (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2)))
        target = next(candidate for candidate in candidates if not os.path.lexists(candidate))
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
        with target.with_name(f"{target.name}.why.txt").open("a", encoding="utf-8") as note:
            note.write(f"{reason}\n")


def _is_content(path: Path) -> bool:
    is_ours = path.name in (OPTIONS_FILE, SET_ASIDE)
    return not (is_ours or path.name.startswith(".") or archives.is_litter(PurePosixPath(path)))


def _file_deliveries(files: list[Path], options: LoadOptions) -> Iterator[Delivery]:
    # A download often keeps an empty file under its final name, and a part of a Takeout must wait for the others.
    by_final_name: dict[Path, list[Path]] = {}
    for path in files:
        final = path.with_suffix("") if path.suffix.lower() in _UNFINISHED else path
        if final.suffix.lower() in (".shp", *_SHAPEFILE_COMPANIONS):
            final = final.with_suffix(".shp")
        by_final_name.setdefault(final, []).append(path)
    for parts in takeout.group_parts(by_final_name):
        members = [path for part in parts for path in by_final_name[part]]
        yield Delivery([path for path in members if path.suffix.lower() not in _SHAPEFILE_COMPANIONS], members, options)


def _stated_options(path: Path) -> dict[str, object]:
    stated = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    if isinstance(stated.get("mapping"), str):
        stated["mapping"] = str((path.parent / stated["mapping"]).resolve())
    return stated


def _load_options(stated: dict[str, object]) -> LoadOptions:
    options = msgspec.convert(stated, _Options)
    if options.mapping:
        options.mapping = Path(options.mapping).read_text(encoding="utf-8-sig")
    return LoadOptions(**msgspec.structs.asdict(options))


def _statuses(paths: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    for path in paths:
        with suppress(FileNotFoundError):  # a transfer has just renamed it
            yield path, path.stat()
