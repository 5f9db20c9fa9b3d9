"""The Timeline paper's models: per configuration, one of the claimed radius and one of the error."""

import itertools

import numpy as np

from wayfix_udfs.linear.design import Json, Table, take_rows
from wayfix_udfs.linear.model import TooFewRowsError, fit_linear

RESPONSES = ("accuracy_m", "error_m")
DISTANCES = [f"tower_{rank}_distance_m" for rank in (1, 2, 3)]
ANGLES = [f"tower_{rank}_angle_deg" for rank in (1, 2, 3)]
CATEGORIES = ["environment", "transport"]
CANDIDATE_TERMS = [
    *DISTANCES,
    *ANGLES,
    *CATEGORIES,
    *map(":".join, itertools.combinations_with_replacement(DISTANCES, 2)),
    *map(":".join, zip(DISTANCES, ANGLES, strict=True)),
    *map(":".join, itertools.product(DISTANCES, CATEGORIES)),
    ":".join(CATEGORIES),
]


def fit_paper_models(table: Table) -> list[Json]:
    """Rows must be in order of device and time, for the test of independence."""
    models = []
    for configuration in np.unique(table["configuration"]):
        rows = take_rows(table, table["configuration"] == configuration)
        for response in RESPONSES:
            try:
                model = fit_linear(
                    rows, response, CANDIDATE_TERMS, ANGLES, "group_name", ["weather", "traffic"], should_select=True
                )
            except TooFewRowsError as error:
                model = {"response": response, "reason": str(error)}
            models.append({"configuration": configuration, **model})
    return models
