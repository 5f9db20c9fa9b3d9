"""One file to load, on disk or inside an archive, however it is compressed."""

import codecs
import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, cast

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput
from wayfix_loaders.streams import Metered, Spool, check_expansion, decompressor

HEAD_BYTES = 256 * 1024


@dataclass
class Source:
    path: Path
    open_stored: Callable[[], IO[bytes]]
    size_bytes: int
    member: str | None = None
    archive: "Source | None" = None
    # sibling(name) yields the file of that name beside this one, or None: a shapefile's .dbf, for instance.
    sibling: Callable[[str], AbstractContextManager["Source | None"]] = lambda name: nullcontext()
    on_progress: Callable[[int], None] = lambda n_stored_bytes: None
    unpacked_bytes: int = field(default=0, init=False)

    @classmethod
    def of_file(cls, path: Path) -> "Source":
        def sibling(name: str) -> AbstractContextManager[Source | None]:
            return nullcontext(cls.of_file(path.with_name(name)) if path.with_name(name).is_file() else None)

        return cls(path, lambda: path.open("rb"), path.stat().st_size, sibling=sibling)

    @property
    def location(self) -> PurePosixPath:
        """The full path, continued inside any archive."""
        return PurePosixPath(f"{self.path}/{self.member}" if self.member else self.path)

    @property
    def outermost(self) -> "Source":
        return self.archive.outermost if self.archive else self

    @cached_property
    def sha256(self) -> str:
        digest = hashlib.sha256()
        with self.open_stored() as stored:
            while data := stored.read(limits.MIB):
                digest.update(data)
        return digest.hexdigest()

    @cached_property
    def _decompressor(self) -> Callable[[Metered], IO[bytes]] | None:
        with self.open_stored() as stored:
            return decompressor(stored.read(16))

    @cached_property
    def head(self) -> bytes:
        """The first bytes after decompression, by which formats are recognised."""
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def encoding(self) -> str:
        return json.detect_encoding(self.head)

    @cached_property
    def head_text(self) -> str:
        return self.head.decode(self.encoding, errors="replace")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The decompressed bytes, from the start."""
        with self.open_stored() as file:
            stored = Metered(file, self.on_progress)
            if self._decompressor is None:
                yield cast(IO[bytes], stored)
                return

            def check(n_bytes: int) -> None:
                check_expansion(n_bytes, min(stored.n_bytes, self.outermost.size_bytes))

            with self._decompressor(stored) as expanded:
                yield cast(IO[bytes], Metered(expanded, check))

    @contextmanager
    def open_seekable(self) -> Iterator[IO[bytes]]:
        if self.archive is None and self._decompressor is None:
            with self.open_stored() as file:
                yield file
        else:
            with self.open() as stream, closing(Spool(stream)) as spool:
                yield spool.open()

    @contextmanager
    def local_path(self) -> Iterator[Path]:
        """A decompressed file on disk, for libraries that take nothing else."""
        if self.archive is None and self._decompressor is None:
            yield self.path
        else:
            with self.open() as stream, tempfile.NamedTemporaryFile(prefix="wayfix-") as copy:
                shutil.copyfileobj(stream, copy)
                copy.flush()
                yield Path(copy.name)

    def utf8_blocks(self, size: int = limits.MIB) -> Iterator[bytes]:
        """The content as UTF-8 without a byte order mark. UTF-8 passes unchecked: logs mix it with binary frames."""
        with self.open() as stream:
            blocks = iter(lambda: stream.read(size), b"")
            if self.encoding != "utf-8":
                blocks = (text.encode() for text in codecs.iterdecode(blocks, self.encoding))
            yield from blocks

    def line_blocks(self, size: int = 2 * limits.MIB) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines that end in LF (the file's last may not), each with the number of its first line."""
        line_number, rest = 1, b""
        for block in self.utf8_blocks(size):
            rest += block
            # A final CR may be the start of a line end that the next block completes.
            complete = len(rest.rstrip(b"\r"))
            cut = max(rest.rfind(b"\n", 0, complete), rest.rfind(b"\r", 0, complete)) + 1
            lines, rest = _with_plain_line_ends(rest[:cut]), rest[cut:]
            if lines:
                yield line_number, lines
                line_number += lines.count(b"\n")
            if len(rest) > limits.RECORD_BYTES:
                raise BadInput(f"line {line_number} is past the limit of {limits.RECORD_BYTES // limits.MIB} MiB")
        if rest:
            yield line_number, _with_plain_line_ends(rest)

    def search(self, pattern: bytes) -> re.Match[bytes] | None:
        """The first match, of at most 256 bytes, in the whole content."""
        seam = b""
        for block in self.utf8_blocks():
            if match := re.search(pattern, seam + block):
                return match
            seam = block[-256:]
        return None


def _with_plain_line_ends(text: bytes) -> bytes:
    if b"\r" not in text:
        return text
    return text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
