"""Confidence intervals for a rate whose trials come in correlated groups."""

from collections.abc import Sequence

import numpy as np


def rate_interval(hits: Sequence[int], totals: Sequence[int], level: float) -> tuple[float | None, float | None]:
    """Wilson's interval at the effective sample size that leaving out each group in turn gives."""
    from scipy.special import stdtrit

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, got {level}")
    group_hits, group_totals = np.asarray(hits, float), np.asarray(totals, float)
    if group_hits.shape != group_totals.shape or not np.all((group_hits >= 0) & (group_hits <= group_totals)):
        raise ValueError("hits and totals must be equally long, with each hit count between 0 and its total")
    group_hits, group_totals = group_hits[group_totals > 0], group_totals[group_totals > 0]
    n_groups, n_trials = len(group_totals), group_totals.sum()
    if n_groups < 2:
        return None, None

    rate = group_hits.sum() / n_trials
    rates_without_one = (group_hits.sum() - group_hits) / (n_trials - group_totals)
    variance = (n_groups - 1) * rates_without_one.var()
    # Groups of unequal size count for fewer (Kish).
    effective_groups = n_trials**2 / np.square(group_totals).sum()
    # At a rate of 0 or 1 nothing shows how alike a group's trials are, so each group counts as one.
    design_effect = variance * n_trials / (rate * (1 - rate)) if 0 < rate < 1 else n_trials / effective_groups
    n_effective = n_trials / max(1.0, design_effect)

    spread = stdtrit(max(1.0, effective_groups - 1), (1 + level) / 2) ** 2 / n_effective
    centre = rate + spread / 2
    margin = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    low, high = np.clip([(centre - margin) / (1 + spread), (centre + margin) / (1 + spread)], [0, rate], [rate, 1])
    return float(low), float(high)
