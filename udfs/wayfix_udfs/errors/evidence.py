"""A fix's pattern: which optional inputs it has, and whether its track is sparse. Each is calibrated apart."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.errors.features import ABSENT, CLAIM, ROW, TOWERS, Codes, encode
from wayfix_udfs.errors.fixes import Indices

HAS_RADIUS, HAS_SOURCE, HAS_TOWERS = 1, 2, 4
INPUTS = {"radius": HAS_RADIUS, "source": HAS_SOURCE, "towers": HAS_TOWERS}
IS_SPARSE = 8
N_PATTERNS = 16

SPARSE_INTERVAL = encode(np.array([45.0]))[0]


@dataclass(frozen=True)
class Evidence:
    codes: Codes
    sources: Indices

    @property
    def patterns(self) -> Indices:
        return (
            HAS_RADIUS * (self.codes[ROW["radius"]] != ABSENT)
            + HAS_SOURCE * (self.sources != 0)
            + HAS_TOWERS * (self.codes[ROW["tower_1"]] != ABSENT)
            + IS_SPARSE * (self.codes[ROW["interval"]] >= SPARSE_INTERVAL)
        )

    def limited_to(self, patterns: Indices | int) -> "Evidence":
        """As if the fixes had no other inputs. A fix without a radius makes no use of its neighbours' either."""
        kept = self.patterns & patterns
        codes = self.codes.copy()
        for names, bit in ((CLAIM, HAS_RADIUS), (TOWERS, HAS_TOWERS)):
            codes[ROW[names[0]] : ROW[names[-1]] + 1] *= kept & bit != 0
        return Evidence(codes, self.sources * (kept & HAS_SOURCE != 0))

    def amid(self, hosts: "Evidence") -> "Evidence":
        """Each fix with its own radius, source and towers, and all else from its host."""
        codes, own = hosts.codes.copy(), [ROW[name] for name in ("radius", *TOWERS)]
        codes[own] = self.codes[own]
        return Evidence(codes, self.sources)

    def take(self, rows: NDArray | slice) -> "Evidence":
        return Evidence(self.codes[:, rows], self.sources[rows])

    @classmethod
    def joining(cls, parts: "list[Evidence]") -> "Evidence":
        return cls(np.hstack([part.codes for part in parts]), np.concatenate([part.sources for part in parts]))
