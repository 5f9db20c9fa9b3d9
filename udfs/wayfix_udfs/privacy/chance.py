"""Randomness that the workspace's secret fixes, so that asking twice tells nothing new."""

import hashlib
import hmac
import json

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import LAT, LON, TIME, Floats

Seeds = NDArray[np.uint64]

# Gaussian noise is a sum of steps from one of these to the next, so that stronger noise contains all weaker noise.
SIGMA_RUNGS_M = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)


def _key(secret: bytes, *purpose: object) -> bytes:
    return hmac.digest(secret, json.dumps(purpose).encode(), "sha256")


def pseudonym(secret: bytes, name: str, scope: str, piece: int = 0) -> str:
    # The letter keeps a spreadsheet from reading it as a number.
    return "p" + _key(secret, "pseudonym", scope, name, piece).hex()[:20]


def seeds_of(secret: bytes, track: Floats) -> Seeds:
    """128 bits for each fix, from its position to 1e-7 degrees and its time to the millisecond."""
    identities = np.round(np.nan_to_num(track[:, [LON, LAT, TIME]]) * [1e7, 1e7, 1e3]).astype("<i8").tobytes()
    keyed = hashlib.blake2s(key=_key(secret, "fix"), digest_size=16)
    digests = bytearray()
    for start in range(0, len(identities), 24):
        state = keyed.copy()
        state.update(identities[start : start + 24])
        digests += state.digest()
    return np.frombuffer(digests, "<u8").reshape(-1, 2)


def _scrambled(words: Seeds) -> Seeds:
    """The finaliser of SplitMix64."""
    words = (words ^ (words >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> np.uint64(31))


def _uniform_pair(seeds: Seeds, purpose: str, strength: float) -> tuple[Floats, Floats]:
    """Two numbers between 0 and 1 for each seed, independent of those for any other purpose or strength."""
    salt = np.frombuffer(_key(b"", purpose, float(strength)), "<u8")
    words = _scrambled(_scrambled(seeds[:, 0] + salt[0]) ^ seeds[:, 1])
    return ((words >> np.uint64(32)) + 0.5) / 2**32, ((words & np.uint64(2**32 - 1)) + 0.5) / 2**32


def _east_north(lengths_m: Floats, turns: Floats) -> Floats:
    angles = (2 * np.pi * turns).astype(np.float32)  # Single precision is many times faster, and true to a millimetre.
    return np.stack([lengths_m * np.sin(angles), lengths_m * np.cos(angles)])


def gaussian_offsets_m(seeds: Seeds, sigma_m: float) -> Floats:
    """East and north, shape (2, n). Any number of strengths together tell no more than the rung below the weakest."""
    offsets_m, below_m = np.zeros((2, len(seeds))), 0.0
    for rung_m in [*(rung_m for rung_m in SIGMA_RUNGS_M if rung_m < sigma_m), sigma_m]:
        size, turns = _uniform_pair(seeds, "gaussian", rung_m)
        offsets_m += _east_north(np.sqrt(-2 * np.log(size) * (rung_m**2 - below_m**2)), turns)
        below_m = rung_m
    return offsets_m


def laplace_offsets_m(seeds: Seeds, mean_m: float) -> Floats:
    """Planar Laplace with epsilon = 2 / mean_m. Its lengths are gamma distributed: the sum of two exponentials."""
    first, second = _uniform_pair(seeds, "laplace length", mean_m)
    return _east_north(-np.log(first * second) * mean_m / 2, _uniform_pair(seeds, "laplace turn", mean_m)[0])


def disc_offsets_m(seeds: Seeds, radius_m: float) -> Floats:
    size, turns = _uniform_pair(seeds, "disc", radius_m)
    return _east_north(radius_m * np.sqrt(size), turns)
