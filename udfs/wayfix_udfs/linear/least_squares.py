"""Ordinary least squares, its intervals and its F test."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from wayfix_udfs.packed import Floats

ALIAS_TOLERANCE = 1e-9


def independent_columns(triangle: Floats) -> list[int]:
    """The columns that earlier ones do not already determine."""
    basis = np.empty((len(triangle), 0))
    kept = []
    for index, column in enumerate(triangle.T):
        rest = column - basis @ (basis.T @ column)
        rest -= basis @ (basis.T @ rest)
        if np.linalg.norm(rest) > ALIAS_TOLERANCE * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            kept.append(index)
    return kept


def compress(matrix: Floats, response: Floats) -> tuple[Floats, Floats]:
    """A few rows that give the same least-squares answers as all rows, for any choice of columns."""
    triangle = np.asarray(np.linalg.qr(np.column_stack([matrix, response]), mode="r"))
    return triangle[:, :-1], triangle[:, -1]


@dataclass(frozen=True)
class Fit:
    kept: list[int]
    coefficients: Floats
    # The inverse of R in the QR decomposition: times its transpose and the variance, it is the covariance.
    root: Floats
    # Every column of the matrix in terms of the kept ones.
    aliases: Floats
    residual_sum: float
    residual_df: int

    @classmethod
    def of(cls, matrix: Floats, response: Floats, n_rows: int | None = None) -> "Fit":
        """Give n_rows when the data is already compressed."""
        n_rows = n_rows or len(response)
        matrix, response = compress(matrix, response)
        kept = independent_columns(matrix)
        orthogonal, triangle = np.linalg.qr(matrix[:, kept])
        root = np.linalg.inv(triangle)
        coefficients = root @ (orthogonal.T @ response)
        residuals = response - matrix[:, kept] @ coefficients
        aliases = root @ (orthogonal.T @ matrix)
        return cls(kept, coefficients, root, aliases, float(residuals @ residuals), n_rows - len(kept))

    @property
    def variance(self) -> float:
        return self.residual_sum / self.residual_df if self.residual_df else np.nan

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(self.variance * (self.root**2).sum(axis=1))

    def predict(self, matrix: Floats) -> Floats:
        return matrix[:, self.kept] @ self.coefficients

    def leverage(self, matrix: Floats) -> Floats:
        return ((matrix[:, self.kept] @ self.root) ** 2).sum(axis=1)

    def can_estimate(self, matrix: Floats) -> NDArray[np.bool_]:
        """False for a combination of values that the fitted data says nothing about."""
        dropped = np.setdiff1d(np.arange(matrix.shape[1]), self.kept)
        known, aliases = matrix[:, self.kept], self.aliases[:, dropped]
        is_implied = np.abs(known @ aliases - matrix[:, dropped]) <= 1e-6 * (1 + np.abs(known) @ np.abs(aliases))
        return np.asarray(is_implied.all(axis=1))

    def t_quantile(self, probability: float) -> float:
        return special.stdtrit(self.residual_df, probability)

    def standard_deviations(self, matrix: Floats) -> tuple[Floats, Floats]:
        """Of the estimated mean, and of one new observation."""
        leverage = self.leverage(matrix)
        return np.sqrt(self.variance * leverage), np.sqrt(self.variance * (1 + leverage))


def f_test(smaller: Fit, larger: Fit, full: Fit | None = None) -> dict[str, float]:
    """What the larger model explains beyond the smaller, against the full model's residual variance."""
    full = full or larger
    df = smaller.residual_df - larger.residual_df
    sum_of_squares = max(smaller.residual_sum - larger.residual_sum, 0.0)
    statistic = sum_of_squares / df / full.variance if df and full.variance > 0 else np.nan
    return {
        "sum_of_squares": sum_of_squares,
        "df": df,
        "residual_df": full.residual_df,
        "statistic": statistic,
        "p_value": special.fdtrc(df, full.residual_df, statistic),
    }
