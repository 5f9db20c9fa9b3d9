"""Helpers for columns of text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BLANKS = {"-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "nat", "null", "none", "\\n"}


def mask(truths: pa.Array) -> np.ndarray:
    """NULL counts as false."""
    return truths.fill_null(False).to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(texts, pattern))


def trimmed(values: pa.Array) -> pa.Array:
    """Values as text without surrounding space, and NULL where nothing is left."""
    texts = pc.utf8_trim_whitespace(values.cast(pa.string()))
    return pc.if_else(pc.equal(texts, ""), None, texts)


def without_placeholders(values: pa.Array, but: str = "") -> pa.Array:
    """Like `trimmed`, and NULL too for what people write in place of a value, such as n/a. `but` is a value here."""
    texts = trimmed(values)
    return pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(_BLANKS - {but})), None, texts)


def map_distinct(values: pa.Array, function: Callable[[Any], Any], result_type: pa.DataType) -> pa.Array:
    """Call a Python function once per distinct value. NULL stays NULL."""
    distinct = pc.dictionary_encode(values)
    return pa.array([function(value) for value in distinct.dictionary.to_pylist()], result_type).take(distinct.indices)
