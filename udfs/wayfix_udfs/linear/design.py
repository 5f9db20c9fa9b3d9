"""From named columns and terms such as `distance:transport` to a model matrix."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats

Json = dict[str, Any]
Term = tuple[str, ...]
# Numbers as floats with NaN for absent; categories as text with "" for absent.
Table = dict[str, NDArray]

INTERCEPT = "intercept"
MAX_COLUMNS = 400


def read_column(name: str, values: list[Any]) -> NDArray:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return np.array(values, dtype=float)
    if kinds in ({str}, {bool}):
        return np.array(["" if value is None else str(value) for value in values], dtype=str)
    raise ValueError(f"{name} must hold only finite numbers or only text")


def read_table(observations: Any) -> Table:
    """A JSON array of objects, or an object of equally long arrays."""
    if isinstance(observations, list) and all(isinstance(row, dict) for row in observations):
        names = dict.fromkeys(name for row in observations for name in row)
        observations = {name: [row.get(name) for row in observations] for name in names}
    if not isinstance(observations, dict) or not all(isinstance(values, list) for values in observations.values()):
        raise ValueError("observations must be an array of objects, or an object of arrays")
    if len({len(values) for values in observations.values()}) > 1:
        raise ValueError("the arrays in observations must be equally long")
    return {name: read_column(name, values) for name, values in observations.items()}


def count_rows(observations: list[Json] | dict[str, list[Any]]) -> int:
    return len(observations) if isinstance(observations, list) else max(map(len, observations.values()), default=0)


def is_category(column: NDArray) -> bool:
    return column.dtype.kind == "U"


def is_present(column: NDArray) -> NDArray[np.bool_]:
    return column != "" if is_category(column) else np.isfinite(column)


def take_rows(table: Table, rows: NDArray) -> Table:
    return {name: column[rows] for name, column in table.items()}


def parse_term(text: str) -> Term:
    """`x`, the product `x:z`, or the square `x^2`."""
    factors = [factor.strip() for factor in text.split(":")]
    return tuple(name for factor in factors for name in ([factor[:-2]] * 2 if factor.endswith("^2") else [factor]))


def term_name(term: Term) -> str:
    return f"{term[0]}^2" if len(term) == 2 and term[0] == term[1] else ":".join(term)


def is_part_of(term: Term, other: Term) -> bool:
    return len(term) < len(other) and all(term.count(name) <= other.count(name) for name in term)


@dataclass(frozen=True)
class Variable:
    name: str
    kind: str
    levels: Sequence[str] = ()

    @classmethod
    def describing(cls, name: str, column: NDArray, is_angle: bool = False) -> "Variable":
        if not is_category(column):
            return cls(name, "angle" if is_angle else "number")
        if is_angle:
            raise ValueError(f"angle {name} must be a number of degrees")
        levels = np.unique(column[column != ""]).tolist()
        if len(levels) > MAX_COLUMNS:
            raise ValueError(f"{name} has {len(levels)} different texts; a category may have {MAX_COLUMNS}")
        return cls(name, "category", levels)

    def basis(self, column: NDArray) -> dict[str, NDArray]:
        """The first level of a category is the baseline; an angle enters as its sine and cosine."""
        if self.kind == "category":
            return {f"{self.name}[{level}]": column == level for level in self.levels[1:]}
        if self.kind == "angle":
            return {f"sin({self.name})": np.sin(np.radians(column)), f"cos({self.name})": np.cos(np.radians(column))}
        return {self.name: column}


@dataclass(frozen=True)
class Design:
    matrix: Floats
    names: list[str]
    columns_by_term: dict[Term, list[int]]

    @classmethod
    def build(cls, table: Table, variables: dict[str, Variable], terms: Sequence[Term], n_rows: int) -> "Design":
        bases = {name: variables[name].basis(table[name]) for name in {name for term in terms for name in term}}
        columns: dict[str, Floats] = {INTERCEPT: np.ones(n_rows)}
        columns_by_term = {}
        for term in terms:
            start = len(columns)
            for factors in itertools.product(*(bases[name].items() for name in term)):
                if len(columns) >= MAX_COLUMNS:
                    raise ValueError(f"terms give more than {MAX_COLUMNS} coefficients")
                names, values = zip(*factors, strict=True)
                columns[term_name(names)] = np.prod(values, axis=0, dtype=float)
            columns_by_term[term] = list(range(start, len(columns)))
        return cls(np.array(list(columns.values())).T, list(columns), columns_by_term)

    def columns(self, terms: Sequence[Term]) -> list[int]:
        return [0, *(column for term in terms for column in self.columns_by_term[term])]
