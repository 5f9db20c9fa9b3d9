"""Loading paths: folders are walked, archives opened, and each file given to the reader of its format."""

import hashlib
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import psycopg
import pyarrow as pa
from tqdm import tqdm

from wayfix_loaders import archives, registry, tabular, takeout
from wayfix_loaders.custody import Exhibit, changing_evidence, earlier_load, record_load
from wayfix_loaders.errors import BadInput, NoEvidence, one_line
from wayfix_loaders.options import LoadOptions
from wayfix_loaders.outcomes import Outcome
from wayfix_loaders.source import Source
from wayfix_loaders.tabular import frames

if TYPE_CHECKING:
    import pandas as pd

_DAMAGE = (EOFError, NotImplementedError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


def load_paths(
    connection: psycopg.Connection,
    paths: Iterable[str | Path],
    options: LoadOptions | None = None,
    *,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
    on_failure: Callable[[list[Path], str], None] = lambda parts, message: None,
    shows_progress: bool = False,
    workspace_folder: Path | None = None,
) -> list[Outcome]:
    """Load files, folders and archives. Each file or archive is one transaction.

    A bad file changes nothing and does not stop the others; BadInput is raised at the end, with a line for each.
    `on_failure` is told each line at once, with the file, folder or parts of a Takeout that it is about.
    A walk through a folder stays out of hidden folders and of `workspace_folder`.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, (str, Path)) else paths)]
    has_many_files = len(given) > 1 or any(map(os.path.isdir, given))
    run = _Run(connection, options or LoadOptions(), on_outcome, on_failure, shows_progress, has_many_files)
    for parts in takeout.group_parts(given):
        if os.path.isdir(parts[0]):  # noqa: PTH112 (Path.is_dir raises for a folder that may not be searched)
            run.load_folder(parts[0], workspace_folder)
        else:
            run.load_file(parts, is_named=True)
    if run.failures:
        raise BadInput("\n".join(run.failures))
    return run.outcomes


def load_dataframe(
    connection: psycopg.Connection,
    frame: "pd.DataFrame",
    options: LoadOptions | None = None,
    *,
    name: str = "dataframe",
) -> Outcome:
    """Load a DataFrame with the columns of any table format. Its hash is taken over its columns and values."""
    options = options or LoadOptions()
    with _named_errors(name), changing_evidence(connection):
        table, content = frames.of_dataframe(frame)
        exhibit = Exhibit(name, f"<{name}>", name, hashlib.sha256(content).hexdigest(), len(content))
        format_name, read = frames.reader_of_arrow(table, options)
        earlier = earlier_load(connection, exhibit, options)
        return earlier or record_load(connection, exhibit, options, format_name, read)[0]


class _NamedBadInput(BadInput):
    """Its message already starts with the file's name."""


@contextmanager
def _named_errors(label: str) -> Iterator[None]:
    try:
        yield
    except _NamedBadInput:
        raise
    except BadInput as error:
        raise _NamedBadInput(one_line(f"{label}: {error}")) from error
    except UnicodeError as error:
        raise _NamedBadInput(f"{label}: holds text that is neither UTF-8 nor UTF-16; save it as UTF-8") from error
    except (*_DAMAGE, OSError, pa.ArrowInvalid) as error:
        reason = getattr(error, "strerror", None) or f"is damaged or cut off ({error})"
        raise _NamedBadInput(one_line(f"{label}: {reason}")) from error
    except psycopg.DataError as error:
        raise _NamedBadInput(one_line(f"{label}: holds a value that cannot be stored ({error})")) from error


class _Run:
    def __init__(
        self,
        connection: psycopg.Connection,
        options: LoadOptions,
        on_outcome: Callable[[Outcome], None],
        on_failure: Callable[[list[Path], str], None],
        shows_progress: bool,
        has_many_files: bool,
    ) -> None:
        self._connection = connection
        self._options = options
        self._on_outcome = on_outcome
        self._on_failure = on_failure
        self._shows_progress = shows_progress
        self._has_many_files = has_many_files
        self._export_devices: dict[str, str] = {}
        self.outcomes: list[Outcome] = []
        self.failures: list[str] = []

    def load_folder(self, folder: Path, excluded: Path | None) -> None:
        n_outcomes, n_failures = len(self.outcomes), len(self.failures)
        for parts in takeout.group_parts(self._files_under(folder, excluded)):
            self.load_file(parts, is_named=False)
        outcomes = self.outcomes[n_outcomes:]
        if len(self.failures) == n_failures and (problem := takeout.lack_of_evidence(outcomes)):
            has_settings = any(outcome.status == "loaded" for outcome in outcomes)
            self._fail([folder], f"{folder}: {problem}" + ". Only its Settings were loaded" * has_settings)

    def load_file(self, parts: list[Path], *, is_named: bool) -> None:
        """Load one file, or all parts of one Takeout, in one transaction."""
        export_devices = dict(self._export_devices)
        try:
            with _named_errors(one_line(parts[0])), changing_evidence(self._connection):
                outcomes = [outcome for path in parts for outcome in self._load_path(path)]
                is_plain_file = [outcome.file for outcome in outcomes] == [one_line(parts[0])]
                if is_named and is_plain_file and outcomes[0].status == "skipped":
                    raise BadInput(outcomes[0].notes[0])
                if is_named and not is_plain_file and (problem := takeout.lack_of_evidence(outcomes)):
                    raise BadInput(problem)
        except BadInput as error:
            self._export_devices = export_devices
            self._fail(parts, str(error))
            return
        for outcome in [outcome for outcome in outcomes if outcome.status == "loaded"][-1:]:
            outcome.notes += takeout.missing_parts(parts)
        self.outcomes += outcomes
        for outcome in outcomes:
            self._on_outcome(outcome)

    def _fail(self, parts: list[Path], message: str) -> None:
        self.failures.append(one_line(message))
        self._on_failure(parts, self.failures[-1])

    def _files_under(self, folder: Path, excluded: Path | None) -> Iterator[Path]:
        def fail(error: OSError) -> None:
            self._fail([Path(error.filename)], f"{error.filename}: {error.strerror}")

        for parent, folders, names in os.walk(folder, onerror=fail):
            folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() != excluded)
            paths = (Path(parent, name) for name in sorted(names))
            yield from (path for path in paths if not archives.is_litter(PurePosixPath(path)) and path.is_file())

    def _load_path(self, path: Path) -> list[Outcome]:
        with _named_errors(one_line(path)):
            before = path.stat()
            if not path.is_file():
                raise BadInput("is not a regular file; evidence must be a file that can be hashed and read again")
            outcomes = list(self._load_source(Source.of_file(path.resolve()), one_line(path)))
            after = path.stat()
            if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                raise BadInput("changed while it was being read; load it when it is complete")
            return outcomes

    def _load_source(self, source: Source, label: str) -> Iterator[Outcome]:
        with _named_errors(label):
            try:
                if found := registry.file_format(source):
                    export = found.export_of(source) if found.export_of else None
                    device = found.device_of(source)
                    yield self._load(source, label, found.name, lambda load: found.read(load, source), export, device)
                elif archives.is_archive(source) and not tabular.is_office_file(source):
                    for member in archives.members(source):
                        yield from self._load_member(member, one_line(f"{source.path.name}: {member.member}"))
                else:
                    yield self._load(source, label, *tabular.reader_of_file(source, self._options))
            except NoEvidence as error:
                yield Outcome(label, "skipped", notes=[one_line(error)])

    def _load_member(self, member: Source, label: str) -> Iterable[Outcome]:
        """A Takeout also holds the user's Drive and mail, whose faults must not keep the history out."""
        with _named_errors(label):
            if not takeout.is_of_other_product(member):
                return self._load_source(member, label)
        try:
            with self._connection.transaction():
                return list(self._load_source(member, label))
        except BadInput as error:
            with _named_errors(label):
                # Reading it through raises if the fault is the archive's own.
                _ = member.sha256
            return [Outcome(label, "skipped", notes=[str(error).removeprefix(f"{label}: ")])]

    def _load(
        self,
        source: Source,
        label: str,
        format_name: str,
        read: tabular.Reader,
        export: str | None = None,
        device: str | None = None,
    ) -> Outcome:
        named_after = PurePosixPath(export or source.location)
        if source.archive and named_after.name == "doc.kml":  # as in every KMZ
            named_after = source.archive.location
        stem = re.sub(r"(\.[A-Za-z]\w{0,6}){1,2}$", "", named_after.name)
        archive_sha256 = source.outermost.sha256 if source.archive else None
        exhibit = Exhibit(
            label,
            os.fsencode(source.path).decode(errors="backslashreplace"),
            one_line(stem)[:100].strip() or "device",
            *(source.sha256, source.size_bytes, source.member, archive_sha256, device),
        )
        if earlier := earlier_load(self._connection, exhibit, self._options, is_one_of_many=self._has_many_files):
            return earlier
        with tqdm(
            desc=one_line(source.location.name),
            total=source.size_bytes,
            unit="B",
            unit_scale=True,
            leave=False,
            delay=2,
            mininterval=0.2 if sys.stderr.isatty() else 5,
            disable=not self._shows_progress,
        ) as bar:
            source.on_progress = partial(_show_progress, bar)
            outcome, made_up_name = record_load(
                self._connection, exhibit, self._options, format_name, read, self._export_devices.get(export or "")
            )
        if export and made_up_name:
            self._export_devices[export] = made_up_name
        return outcome


def _show_progress(bar: tqdm, n_bytes: int) -> None:
    bar.update(n_bytes - bar.n)
