"""Many short lists held in one array: list i is values[starts[i]:starts[i + 1]]."""

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_MEDIAN_STEPS_PER_UNIT = 1000


def starts_of(counts: NDArray[np.integer]) -> Ints:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def owners_of(starts: Ints) -> Ints:
    """For each value, the list that it is in."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def ranges(firsts: Ints, counts: Ints) -> Ints:
    """The ranges of these first numbers and lengths, end to end."""
    starts = starts_of(counts)
    return np.repeat(firsts - starts[:-1], counts) + np.arange(starts[-1])


def distinct(values: Ints) -> Ints:
    """Sorted and without repeats. Sorting is many times faster than the hash table of numpy.unique."""
    values = np.sort(values)
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


def norms(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def medians(values: Floats, groups: Ints, n_groups: int, prior: float = 0.0, prior_weight: float = 0.0) -> Floats:
    """Each group's median of non-negative values, to three decimals, drawn to the prior when the group is small."""
    steps = np.minimum(values * _MEDIAN_STEPS_PER_UNIT, 2**31).astype(np.int64)
    ordered = np.append(np.sort(groups << 32 | steps), 0) & 0xFFFFFFFF
    counts = np.bincount(groups, minlength=n_groups)
    middles = ordered[starts_of(counts)[:-1] + counts // 2] / _MEDIAN_STEPS_PER_UNIT
    return np.where(counts > 0, (middles * counts + prior * prior_weight) / np.maximum(counts + prior_weight, 1), prior)
