"""An error model written by hand, so that its radii are known: every error is Gaussian with one sigma."""

import itertools
import math

import numpy as np

from wayfix_udfs.errors.features import FEATURES
from wayfix_udfs.errors.network import N_HIDDEN, count_inputs
from wayfix_udfs.errors.support import GRID_SHAPE

SIGMA_M = 10.0
N_INDEPENDENT = 999


def gaussian_radius_m(level):
    return SIGMA_M * math.sqrt(-2 * math.log(1 - level))


def gaussian_model_file():
    """It knows claimed radii of about 10 m, and fixes that claim none."""
    low, high = math.log(gaussian_radius_m(0.68)), math.log(gaussian_radius_m(0.95))
    levels = [*(np.arange(1, 98) / 100).tolist(), 0.975, 0.99, 0.998, 0.999]
    scores = [(math.log(gaussian_radius_m(level)) - low) / (high - low) for level in levels]
    motion = itertools.product(*(range(1, size, 3) for size in GRID_SHAPE[2:]))
    return {
        "format": "wayfix error model",
        "parameters": {
            "format": 1,
            "features": list(FEATURES),
            "inputs": ["radius"],
            "sources": [],
            "networks": {
                "centres": [0] * len(FEATURES),
                "scales": [1] * len(FEATURES),
                "hidden_weights": np.zeros((5, count_inputs(0), N_HIDDEN)).tolist(),
                "output_weights": np.zeros((5, N_HIDDEN, 2)).tolist(),
                "output_biases": [[[low, high]]] * 5,
            },
            "cells": [[0, 7, *cell, 0b11] for cell in motion],
            "curves": [
                {"pattern": pattern, "levels": levels, "scores": scores, "n_independent": N_INDEPENDENT}
                for pattern in (0, 1, 8, 9)
            ],
        },
        "scores": [
            {"model": "calibrated", "configuration": None, "level": 0.95, "coverage": 0.95, "median_radius_m": 24.5}
            | {"n_fixes": 5000, "n_groups": 50, "n_unanswered": 0}
        ],
        "provenance": {"n_fixes": 5000, "n_groups": 50, "n_independent": N_INDEPENDENT, "grouped_by": "experiment"}
        | {"first_day": "2024-01-01", "last_day": "2024-02-01", "code_version": "by hand", "is_simulated": True}
        | {"files": [{"name": "<img src=x>", "format": "fixes_csv", "sha256": "0" * 64}]},
    }
