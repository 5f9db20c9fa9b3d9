"""The calibrated error model, as it is stored and as it predicts."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.errors.calibration import Curve
from wayfix_udfs.errors.evidence import HAS_RADIUS, HAS_TOWERS, INPUTS, Evidence
from wayfix_udfs.errors.features import FEATURES, describe
from wayfix_udfs.errors.fixes import Fixes, Indices
from wayfix_udfs.errors.network import Networks
from wayfix_udfs.errors.support import Refusal, Support
from wayfix_udfs.errors.towers import Towers
from wayfix_udfs.packed import Floats

# Rises whenever stored numbers would come to mean something else.
FORMAT = 1


@dataclass(frozen=True)
class Prediction:
    radius_68_m: Floats
    radius_95_m: Floats
    patterns: Indices
    refusals: Indices


@dataclass(frozen=True)
class ErrorModel:
    # The pattern of optional inputs that it learnt from.
    inputs: int
    sources: list[str]
    networks: Networks
    cells: NDArray[np.int64]
    curves: dict[int, Curve]

    @cached_property
    def support(self) -> Support:
        return Support(self.cells, len(self.sources))

    def predict(self, fixes: Fixes, wanted: Indices, towers: Towers | None = None) -> Prediction:
        codes = describe(fixes, wanted, towers if self.inputs & HAS_TOWERS else None)
        # A model that never saw a claimed radius must not overlook one, which may say that the fix is far worse.
        evidence = Evidence(codes, fixes.sources_among(self.sources)[wanted]).limited_to(self.inputs | HAS_RADIUS)
        patterns, refusals = evidence.patterns, self.support.refusals(evidence)
        refusals[(refusals == Refusal.NONE) & ~np.isin(patterns, list(self.curves))] = (
            Refusal.TOO_LITTLE_CALIBRATION_DATA
        )
        lower, spread = self.networks.predict(evidence)
        radius_68_m, radius_95_m = np.full((2, len(wanted)), np.nan)
        for pattern, curve in self.curves.items():
            rows = np.flatnonzero((patterns == pattern) & (refusals == Refusal.NONE))
            radius_68_m[rows] = curve.radius_m(lower[rows], spread[rows], 0.68)
            radius_95_m[rows] = curve.radius_m(lower[rows], spread[rows], 0.95)
        return Prediction(radius_68_m, radius_95_m, patterns, refusals)

    def as_data(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "features": FEATURES,
            "inputs": [name for name, bit in INPUTS.items() if self.inputs & bit],
            "sources": self.sources,
            "networks": asdict(self.networks),
            "cells": self.cells,
            "curves": [{"pattern": pattern, **asdict(curve)} for pattern, curve in self.curves.items()],
        }
