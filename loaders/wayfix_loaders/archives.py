"""The members of zip and tar archives, read in place. No member's name ever becomes a path on disk."""

import tarfile
import zipfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput, one_line
from wayfix_loaders.source import Source
from wayfix_loaders.streams import Spool, check_expansion

_Entry = tuple[str, int, Callable[[], IO[bytes]]]


def is_zip(source: Source) -> bool:
    return source.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_archive(source: Source) -> bool:
    return is_zip(source) or source.head[257:262] == b"ustar"


def zip_sizes(source: Source) -> dict[str, int]:
    """The unpacked size of each member of a zip file."""
    with source.open_seekable() as file, zipfile.ZipFile(file) as archive:
        return {entry.filename: entry.file_size for entry in archive.infolist()}


def members(archive: Source, *, is_counted: bool = True) -> Generator[Source, None, None]:
    """The files of an archive. Each is readable until the next is asked for."""
    if _depth(archive) >= limits.ARCHIVE_DEPTH:
        raise BadInput(f"archives are nested past the limit of {limits.ARCHIVE_DEPTH}")
    outermost = archive.outermost
    for count, (name, size, open_stored) in enumerate((_zip_entries if is_zip(archive) else _tar_entries)(archive)):
        if count >= limits.ARCHIVE_MEMBERS:
            raise BadInput(f"holds more than the limit of {limits.ARCHIVE_MEMBERS:,} files")
        if is_counted:
            outermost.unpacked_bytes += size
            check_expansion(outermost.unpacked_bytes, outermost.size_bytes)
        name = one_line(name)
        if not is_litter(PurePosixPath(name)):
            member = f"{archive.member}/{name}" if archive.member else name
            yield Source(archive.path, open_stored, size, member, archive, partial(_sibling, archive, member))


def is_litter(path: PurePosixPath) -> bool:
    """What file managers and office programs leave beside real files."""
    return "__MACOSX" in path.parts or path.name.startswith(("._", "~$", ".~lock.", ".DS_Store"))


def _depth(source: Source) -> int:
    return 1 + _depth(source.archive) if source.archive else 0


@contextmanager
def _sibling(archive: Source, member: str, name: str) -> Iterator[Source | None]:
    wanted = PurePosixPath(member).with_name(name)
    with closing(members(archive, is_counted=False)) as candidates:
        yield next((found for found in candidates if PurePosixPath(found.member or "") == wanted), None)


def _zip_entries(source: Source) -> Iterator[_Entry]:
    with source.open_seekable() as file, zipfile.ZipFile(file) as archive:
        entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
        # zipfile never yields more than a member declares, so this refuses a bomb before any of it is read.
        check_expansion(sum(entry.file_size for entry in entries), source.outermost.size_bytes)
        for entry in entries:
            if entry.flag_bits & 1:
                raise BadInput("is protected by a password; unpack it yourself")
            yield entry.filename, entry.file_size, partial(archive.open, entry)


def _tar_entries(source: Source) -> Iterator[_Entry]:
    with source.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for entry in archive:
            if entry.isfile():
                with closing(Spool(cast(IO[bytes], archive.extractfile(entry)))) as spool:
                    yield entry.name, entry.size, spool.open
        # The checksum of a compressed stream is only tested at its very end.
        while stream.read(limits.MIB):
            pass
