"""Stays clustered into places, in metres on the Earth."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from wayfix_udfs.earth import earth_centred
from wayfix_udfs.packed import Floats

Labels = NDArray[np.int64]

METHODS = ("radius", "dbscan", "kmeans", "gaussian_mixture")
NOISE = -1
SPREAD_OF_A_POINT_M = 20.0
# How many claimed radii a coarse stay may lie from its place.
COARSE_REACH = 2.0
# Coarse stays join a precisely known place only if they do not outweigh it by more than this.
MOST_COARSE_WEIGHT = 20.0


def _by_radius(points: Floats, weights: Floats, radius_m: float) -> Labels:
    """The heaviest free point draws a circle, which moves once to the centre of what it holds and takes all in it."""
    tree, labels = KDTree(points), np.full(len(points), NOISE)

    def free_near(centre: Floats) -> Labels:
        near = np.array(tree.query_ball_point(centre, radius_m), np.int64)
        return near[labels[near] == NOISE]

    for leader in np.argsort(-weights, kind="stable"):
        if labels[leader] == NOISE:
            near = free_near(points[leader])
            if len(near) > 1:
                labels[free_near(np.average(points[near], axis=0, weights=weights[near]))] = leader
            labels[leader] = leader
    return labels


def _by_density(points: Floats, radius_m: float, min_stays: int) -> Labels:
    from sklearn.cluster import DBSCAN

    # Ten years of nights at one spot would otherwise each list all the others as neighbours.
    _, firsts, spot, counts = np.unique(
        np.round(points / (radius_m / 25)), axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    return DBSCAN(eps=radius_m, min_samples=min_stays).fit_predict(points[firsts], sample_weight=counts)[spot]


def _centres(points: Floats, weights: Floats, labels: Labels) -> tuple[Labels, Floats, Floats]:
    is_placed = labels != NOISE
    names, place = np.unique(labels[is_placed], return_inverse=True)
    sums = np.zeros((len(names), 3))
    np.add.at(sums, place, (points * weights[:, None])[is_placed])
    totals = np.bincount(place, weights[is_placed], len(names)).astype(float)
    return names, sums / totals[:, None], totals


def _by_partition(
    points: Floats, weights: Floats, method: str, radius_m: float, n_places: int | None, seed: int
) -> Labels:
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    if n_places is None:
        centres = _centres(points, weights, _by_radius(points, weights, radius_m))[1]
        means = KMeans(len(centres), init=centres, n_init=1)
    else:
        means = KMeans(min(n_places, len(np.unique(points, axis=0))), n_init=10, random_state=seed)
    labels = means.fit_predict(points, sample_weight=weights)
    if method == "kmeans" or len(points) == 1:
        return labels
    shares = np.bincount(labels, minlength=means.n_clusters) + 1.0
    mixture = GaussianMixture(
        means.n_clusters,
        reg_covar=SPREAD_OF_A_POINT_M**2,
        weights_init=shares / shares.sum(),
        means_init=means.cluster_centers_,
        precisions_init=np.tile(np.eye(3) / radius_m**2, (means.n_clusters, 1, 1)),
        random_state=seed,
    )
    return mixture.fit_predict(points)


def _attach_coarse(points: Floats, weights: Floats, accuracies_m: Floats, labels: Labels, coarse: Labels) -> None:
    """Gives each coarse stay the likeliest of the places that precise stays have made within its reach."""
    names, centres, totals = _centres(points, weights, labels)
    if not len(names):
        return
    choices = np.full(len(coarse), NOISE)
    for row, near in enumerate(KDTree(centres).query_ball_point(points[coarse], COARSE_REACH * accuracies_m[coarse])):
        if near:
            radii_away = np.linalg.norm(centres[near] - points[coarse[row]], axis=1) / accuracies_m[coarse[row]]
            choices[row] = near[np.argmax(np.log(totals[near]) - radii_away**2)]
    coarse, choices = coarse[choices != NOISE], choices[choices != NOISE]
    is_borne = (np.bincount(choices, weights[coarse], len(names)) <= MOST_COARSE_WEIGHT * totals)[choices]
    labels[coarse[is_borne]] = names[choices[is_borne]]


def cluster_places(
    lons: list[float],
    lats: list[float],
    weights: list[float] | None,
    accuracies_m: list[float | None] | None,
    method: str,
    radius_m: float,
    min_stays: int,
    n_places: int | None,
    seed: int,
) -> list[int | None]:
    """The place of each point, numbered from 1 in order of first appearance; None for a point in no place."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, got {method}")
    for name, value in (
        ("radius_m", radius_m),
        ("min_stays", min_stays),
        ("n_places", 1 if n_places is None else n_places),
    ):
        if value is None or not value > 0:
            raise ValueError(f"{name} must be positive, got {value}")
    if not lons:
        return []
    if any(len(column) != len(lons) for column in (lats or [], weights or lons, accuracies_m or lons)):
        raise ValueError("lons, lats, weights and accuracies_m must be equally long")
    lon, lat, weight = np.array([lons, lats, weights or [1.0] * len(lons)], float)
    if not ((np.abs(lon) <= 180) & (np.abs(lat) <= 90) & (weight > 0) & np.isfinite(weight)).all():
        raise ValueError("lons and lats must be degrees and weights positive, without NULLs")
    accuracy_m = np.array(accuracies_m or [None] * len(lons), float)
    points = earth_centred(lon, lat)
    points -= points[0]

    def cluster(rows: Labels, reach_m: float) -> Labels:
        if method == "radius":
            return _by_radius(points[rows], weight[rows], reach_m)
        if method == "dbscan":
            return _by_density(points[rows], reach_m, min_stays)
        return _by_partition(points[rows], weight[rows], method, reach_m, n_places, seed or 0)

    labels = np.full(len(lon), NOISE)
    is_coarse = (accuracy_m > radius_m) & (n_places is None)
    if len(precise := np.flatnonzero(~is_coarse)):
        labels[precise] = cluster(precise, radius_m)
    if is_coarse.any():
        _attach_coarse(points, weight, accuracy_m, labels, np.flatnonzero(is_coarse))
    if len(left := np.flatnonzero(is_coarse & (labels == NOISE))):
        found = cluster(left, float(np.median(accuracy_m[left])))
        labels[left] = np.where(found == NOISE, NOISE, found + len(lon))
    sizes = np.bincount(labels - NOISE)[labels - NOISE]
    numbers: dict[int, int] = {}
    return [
        numbers.setdefault(label, len(numbers) + 1) if label != NOISE and size >= min_stays else None
        for label, size in zip(labels.tolist(), sizes, strict=True)
    ]
