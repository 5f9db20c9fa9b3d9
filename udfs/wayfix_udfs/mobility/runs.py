"""Turning noisy votes into runs."""

import numpy as np
from numpy.typing import NDArray

from wayfix_udfs.packed import Floats


def best_states(scores: Floats, switch_costs: Floats) -> NDArray[np.int64]:
    """Viterbi: the state per row with the highest total score, when changing state before a row has a cost."""
    n_rows, n_states = scores.shape
    came_from = np.empty((n_rows, n_states), np.int32)
    totals = np.zeros(n_states)
    for row in range(n_rows):
        leader = totals.argmax()
        switched = totals[leader] - switch_costs[row]
        for state in range(n_states):
            came_from[row, state] = leader if switched > totals[state] else state
            totals[state] = max(switched, totals[state]) + scores[row, state]
    states = np.empty(n_rows, np.int64)
    current = int(totals.argmax())
    for row in range(n_rows - 1, -1, -1):
        states[row] = current
        current = int(came_from[row, current])
    return states


def run_starts(*columns: NDArray[np.generic]) -> NDArray[np.int64]:
    """Where each run of equal rows begins."""
    is_start = np.arange(len(columns[0])) == 0
    for column in columns:
        is_start[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(is_start)
