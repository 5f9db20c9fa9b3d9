"""Boosted trees: fitted by scikit-learn, and kept and applied as plain numbers."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats

# Columns of a node. A leaf has no feature, and its VALUE is its score; any other node's is its threshold.
FEATURE, VALUE, LEFT, RIGHT, IF_MISSING = range(5)
_LARGEST = 1e30  # JSON has no infinity.
_N_BINS = 63


class Forest(NamedTuple):
    base: Floats  # By class.
    roots: NDArray[np.int64]  # By round and class.
    nodes: Floats

    def scores(self, inputs: Floats) -> Floats:
        """Logarithms of each class's probability, but for a constant per row."""
        if (self.nodes[:, FEATURE] >= inputs.shape[1]).any():
            raise ValueError("the model needs features that there are not: refit it")
        scores = self.base + _sum_leaves(np.ascontiguousarray(inputs), self.roots, self.nodes)
        # Of two classes, only the second one has trees.
        return scores if len(self.base) > 1 else np.hstack([np.zeros_like(scores), scores])


@njit(cache=True, boundscheck=True)
def _sum_leaves(inputs: Floats, roots: NDArray[np.int64], nodes: Floats) -> Floats:
    scores = np.zeros((len(inputs), roots.shape[1]))
    for row in range(len(inputs)):
        for (_, kind), root in np.ndenumerate(roots):
            node = int(root)
            while nodes[node, FEATURE] >= 0:
                value = inputs[row, int(nodes[node, FEATURE])]
                branch = IF_MISSING if np.isnan(value) else LEFT if value <= nodes[node, VALUE] else RIGHT
                node = max(int(nodes[node, branch]), node + 1)  # Always onwards, whatever a stored model says.
            scores[row, kind] += nodes[node, VALUE]
    return scores


def _bin_edges(values: Floats, weights: Floats) -> Floats:
    """The upper edge of each bin, as scikit-learn would choose it. It sorts the values anew for each edge."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    edges = np.unique(values[order])
    if len(edges) <= _N_BINS:
        return np.append((edges[:-1] + edges[1:]) / 2, _LARGEST)
    so_far = np.cumsum(weights[order])
    rows = order[np.searchsorted(so_far, np.arange(1, _N_BINS) / _N_BINS * so_far[-1])]
    return np.append(np.unique(values[rows]), _LARGEST)


def fit_forest(inputs: Floats, classes: NDArray[np.int64], weights: Floats, n_rounds: int) -> Forest:
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    booster = HistGradientBoostingClassifier(
        learning_rate=9 / n_rounds,
        max_iter=n_rounds,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(len(inputs) // 50, 2, 40)),
        l2_regularization=3,
        max_features=0.25,
        max_bins=_N_BINS,
        early_stopping=False,
        random_state=0,
    )
    edges = [_bin_edges(values, weights) for values in inputs.T]
    bins = np.column_stack([np.searchsorted(*pair) for pair in zip(edges, inputs.T, strict=True)])
    is_missing = np.isnan(inputs)
    with threadpool_limits(1):  # A backend is one of many on its server.
        booster.fit(np.where(is_missing & ~is_missing.all(axis=0), np.nan, bins), classes, sample_weight=weights)
    forest = forest_of(booster)
    for node in forest.nodes:
        if node[FEATURE] >= 0 and node[VALUE] < _LARGEST:
            node[VALUE] = edges[int(node[FEATURE])][int(node[VALUE])]
    return forest


def forest_of(booster: object) -> Forest:
    """scikit-learn has no public way to read these trees, so a test compares the copy with the original."""
    rounds, base = (vars(booster)[name] for name in ("_predictors", "_baseline_prediction"))
    trees = [tree.nodes for each in rounds for tree in each]
    sizes = [len(tree) for tree in trees]
    roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
    left, right = (np.repeat(roots, sizes) + nodes[side] for side in ("left", "right"))
    columns = [
        np.where(nodes["is_leaf"], -1, nodes["feature_idx"].astype(int)),
        np.where(nodes["is_leaf"], nodes["value"], np.clip(nodes["num_threshold"], -_LARGEST, _LARGEST)),
        *(left, right, np.where(nodes["missing_go_to_left"], left, right)),
    ]
    return Forest(base.ravel(), roots.reshape(len(rounds), -1), np.column_stack(columns))
