"""XML of any size, parsed a block at a time. Entities are never expanded and nothing is fetched."""

import re
from collections.abc import Iterator
from typing import Any

from wayfix_loaders.errors import BadInput
from wayfix_loaders.source import Source

# Small enough for the tree of a block to stay in the processor's cache.
_BLOCK_BYTES = 128 * 1024
_ROOT = re.compile(
    r"\s*+(?:(?><\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)\s*+)*+<(?:[\w.-]+:)?([\w.-]+)", re.S
)


def root_name(source: Source) -> str | None:
    """The root element's name without its prefix, or None if the file is not XML."""
    return found[1] if (found := _ROOT.match(source.head_text)) else None


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def growing_tree(source: Source, record_end: bytes = b">") -> Iterator[tuple[Any, bool]]:
    """The root after each block, and whether the file is complete. The caller removes what it has dealt with.

    Until the end, the last child of any open element may be unfinished. Blocks end after `record_end` where they can.
    """
    from lxml import etree

    if "<!ENTITY" in source.head_text:
        raise BadInput("declares XML entities, which are never expanded; remove the DOCTYPE")
    parser = etree.XMLPullParser(
        events=("start",),
        tag=f"{{*}}{root_name(source)}",
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    root, rest = None, b""
    try:
        with source.open() as stream:
            # Editors and scripts leave blank lines before the declaration, where XML allows none.
            block = (
                stream.read(_BLOCK_BYTES).lstrip(b" \t\r\n")
                if source.encoding == "utf-8"
                else stream.read(_BLOCK_BYTES)
            )
            while block:
                before, end, after = block.rpartition(record_end)
                parser.feed(rest + (before + end if end else after))
                rest = after if end else b""
                for _, element in parser.read_events():
                    root = element if root is None else root
                if root is not None:
                    yield root, False
                block = stream.read(_BLOCK_BYTES)
        parser.feed(rest)
        yield parser.close(), True
    except etree.XMLSyntaxError as error:
        if "XML_PARSE_HUGE" in error.msg:
            raise BadInput(f"line {error.lineno} is past the limits of XML: 10 MB of text, a depth of 256") from error
        raise BadInput(f"is not well-formed XML, or is cut off: {error.msg}") from error
