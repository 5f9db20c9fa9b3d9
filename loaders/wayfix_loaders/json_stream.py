"""A JSON file of any size, in pieces that msgspec can decode whole."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from wayfix_loaders import limits
from wayfix_loaders.errors import BadInput
from wayfix_loaders.source import Source

# Small enough for the objects of a block to stay in the processor's cache.
_BLOCK_BYTES = 256 * 1024
_STRING = rb'"(?:[^"\\]|\\.)*+"'
_KEY = re.compile(rb"(%s)\s*:" % _STRING)
_SCALAR = re.compile(rb"(%s|[\w.+-]++)(?=\s*[,}])" % _STRING)
_SEAM = re.compile(rb'\}\s*,\s*\{\s*"\w*"')
_CUT_OFF = "the JSON ends early; the file is cut off, so copy or export it again"


def top_level_values(
    source: Source, decoders: Mapping[str, msgspec.json.Decoder] | None = None
) -> Iterator[tuple[str | None, list[Any]]]:
    """Each key of the root object with its value in a list: a run of elements at a time if the value is an array.

    The key of a root array is None. A run that does not fit its key's decoder comes as plain lists and dicts.
    """
    scanner = _Scanner(source.utf8_blocks(_BLOCK_BYTES))
    if scanner.take(b"["):
        yield from ((None, run) for run in scanner.runs(None))
    else:
        scanner.expect(b"{")
        is_first = True
        while not scanner.take(b"}"):
            if not is_first:
                scanner.expect(b",")
                if scanner.take(b"}"):
                    raise BadInput("is not valid JSON: an object ends in a comma")
            is_first = False
            key = _decode(scanner.match(_KEY))
            runs = scanner.runs((decoders or {}).get(key)) if scanner.take(b"[") else [_decode(scanner.single_value())]
            yield from ((key, run) for run in runs)
    if scanner.skip_space():
        raise BadInput("holds more text after the end of the JSON; were two files joined?")


def _decode(text: bytes, decoder: msgspec.json.Decoder | None = None) -> Any:
    if decoder:
        with suppress(msgspec.DecodeError):
            return decoder.decode(text)
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        position = int(byte[1]) if (byte := re.search(r"\(byte (\d+)\)", str(error))) else 0
        near = " ".join(text[max(position - 40, 0) : position + 20].decode(errors="replace").split())
        raise BadInput(f"is not valid JSON near {near!r}") from error


class _Scanner:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._text = b""

    def skip_space(self) -> bool:
        """Whether anything is left."""
        self._text = self._text.lstrip()
        while not self._text and (block := next(self._blocks, None)) is not None:
            self._text = block.lstrip()
        return bool(self._text)

    def take(self, token: bytes) -> bool:
        if not self.skip_space():
            raise BadInput(_CUT_OFF)
        is_next = self._text.startswith(token)
        self._text = self._text.removeprefix(token)
        return is_next

    def expect(self, token: bytes) -> None:
        if not self.take(token):
            raise self._malformed()

    def match(self, pattern: re.Pattern[bytes]) -> bytes:
        while not (self.skip_space() and (found := pattern.match(self._text))):
            self._read_more()
        self._text = self._text[found.end() :]
        return found[1]

    def single_value(self) -> bytes:
        if not self._text.startswith(b"{"):
            return b"[%s]" % self.match(_SCALAR)
        while not (depths := _brackets(self._text))[1].min() <= 0:
            self._read_more()
        return self._cut(depths[0][np.argmax(depths[1] == 0)] + 1)

    def runs(self, decoder: msgspec.json.Decoder | None) -> Iterator[list[Any]]:
        """The elements of the array whose opening bracket was just taken."""
        seam = None
        while True:
            if decoder and seam and (run := self._run_before(seam, decoder)):
                yield run
            else:
                positions, depths = _brackets(self._text)
                if (depths < 0).any():
                    yield _decode(self._cut(positions[np.argmax(depths < 0)]), decoder)
                    self.expect(b"]")
                    return
                if len(ends := positions[depths == 0]) == 0:
                    self._read_more()
                    continue
                seam = found[0] if len(ends) > 1 and (found := _SEAM.match(self._text, ends[-2])) else None
                yield _decode(self._cut(ends[-1] + 1), decoder)
            if self.take(b"]"):
                return
            self.expect(b",")
            if self.take(b"]"):
                raise BadInput("is not valid JSON: a list ends in a comma")
            if len(self._text) < _BLOCK_BYTES:
                self._text += next(self._blocks, b"")

    def _run_before(self, seam: bytes, decoder: msgspec.json.Decoder) -> list[Any] | None:
        """Guesses that elements meet in the same bytes as before. Only a right guess can give valid JSON."""
        text = self._text
        try:
            return decoder.decode(self._cut(text.rfind(seam) + 1))
        except (msgspec.DecodeError, RecursionError):
            self._text = text
            return None

    def _cut(self, end: int) -> bytes:
        run, self._text = b"".join([b"[", memoryview(self._text)[:end], b"]"]), self._text[end:]
        return run

    def _read_more(self) -> None:
        if len(self._text) > limits.RECORD_BYTES:
            raise BadInput(f"holds a JSON record past the limit of {limits.RECORD_BYTES // limits.MIB} MiB")
        if (block := next(self._blocks, None)) is None:
            raise self._malformed() if self._text.rstrip().endswith(b"]}") else BadInput(_CUT_OFF)
        self._text += block

    def _malformed(self) -> BadInput:
        return BadInput(f"is not valid JSON near {' '.join(self._text[:60].decode(errors='replace').split())!r}")


def _brackets(text: bytes) -> tuple[np.ndarray, np.ndarray]:
    """The position of each bracket outside strings, and the depth behind it."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    characters = np.frombuffer(text, np.uint8)
    # Setting this bit turns [ and ] into { and }.
    folded = characters | 0x20
    positions = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    positions = positions[np.searchsorted(np.flatnonzero(characters == ord('"')), positions) % 2 == 0]
    depths = np.cumsum(np.where(folded[positions] == ord("{"), 1, -1))
    if depths.max(initial=0) > limits.JSON_DEPTH:
        raise BadInput(f"holds JSON nested past the limit of {limits.JSON_DEPTH} levels")
    return positions, depths
