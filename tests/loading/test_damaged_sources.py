"""A damaged file loads with its records accounted for, or is refused in words. Nothing else may happen."""

import contextlib
import random
import re

import pytest

from tests.loading import signal_files as files
from wayfix_loaders import BadInput

OPTIONS = {"CALLS": {"mapping": files.CALLS_MAPPING}, "OPERATOR_TOWERS": {"timezone": "Europe/Amsterdam"}}
NAMES = "OPENCELLID OPERATOR_TOWERS CALLS MEASUREMENTS FINGERPRINTS SCANS WIGLE IP_RANGES GNSS_LOG RADIO_LOG ROADS OSM"
HOSTILE = [b"", b"-1", b"0", b"9" * 40, b"1e999", b"nan", b"0x", b"1.5", b"\xff", b"\0", b'"', b"\n", b",", b"{", b"}"]
HOSTILE += [b"99999999999", b"0xffffffffffffffff", "²".encode(), "٣".encode(), b"*", b" "]
ROUNDS = 40


def damaged(content: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randint(1, 3)):
        word = rng.choice(list(re.finditer(rb"[\w.]+|$", content)))
        content = content[: word.start()] + rng.choice(HOSTILE) + content[word.end() :]
    return content[: rng.randrange(len(content))] if rng.random() < 0.15 else content


@pytest.mark.parametrize("name", [*NAMES.split(), "GEOLIFE_TRACK", "GEOLIFE_LABELS"])
def test_damage(loader, name):
    rng, n_loaded = random.Random(name), 0
    for _ in range(ROUNDS):
        content = damaged(getattr(files, name).encode(), rng)
        with loader.connection.transaction(force_rollback=True), contextlib.suppress(BadInput):
            n_loaded += len(loader.load_all("damaged", content, **OPTIONS.get(name, {})))
    assert n_loaded > 0
