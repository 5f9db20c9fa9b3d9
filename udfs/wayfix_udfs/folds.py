"""Folds of whole groups, for scores on data that was not fitted."""

import numpy as np
from numpy.typing import NDArray

N_FOLDS = 5


def deal_folds(groups: NDArray, n_folds: int = N_FOLDS) -> NDArray[np.intp]:
    """Each row's fold. Groups are dealt out in name order, so that a series of like runs is spread over the folds."""
    return np.unique(groups, return_inverse=True)[1] % n_folds
