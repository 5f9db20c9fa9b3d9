"""Selection of terms by the Bayesian information criterion: forward, and then backward."""

import numpy as np

from wayfix_udfs.linear.design import Term, is_part_of
from wayfix_udfs.packed import Floats

NEGLIGIBLE = 1e-10
MIN_ROWS_PER_COEFFICIENT = 5


def _sweep(products: Floats, columns: list[int]) -> tuple[Floats, int]:
    """Cross-products of what is left once the columns are regressed out, and how many of them were new."""
    rank = 0
    for column in columns:
        if products[column, column] > NEGLIGIBLE:
            products = products - products[:, column, None] * (products[column] / products[column, column])
            rank += 1
    return products, rank


def select_terms(matrix: Floats, response: Floats, n_rows: int, columns_by_term: dict[Term, list[int]]) -> list[Term]:
    """The chosen terms, in their given order. A product or square enters together with the terms it is made of."""
    data = np.column_stack([matrix, response])
    data -= np.outer(data[:, 0], data[:, 0] @ data / n_rows)
    lengths = np.linalg.norm(data, axis=0)
    varies = lengths > NEGLIGIBLE * np.linalg.norm(np.column_stack([matrix, response]), axis=0)
    data = np.divide(data, lengths, out=np.zeros_like(data), where=varies)
    products = data.T @ data
    chosen = _add_terms(products, n_rows, columns_by_term)
    return _drop_terms(products, n_rows, {term: columns for term, columns in columns_by_term.items() if term in chosen})


def _criterion(products: Floats, columns: list[int], n_rows: int) -> tuple[float, int]:
    """By how much the columns change it, and how many coefficients they add."""
    left, rank = _sweep(products[[*columns, -1]][:, [*columns, -1]], list(range(len(columns))))
    return n_rows * np.log(max(left[-1, -1], NEGLIGIBLE) / products[-1, -1]) + rank * np.log(n_rows), rank


def _add_terms(products: Floats, n_rows: int, columns_by_term: dict[Term, list[int]]) -> set[Term]:
    parts = {term: [part for part in columns_by_term if is_part_of(part, term)] for term in columns_by_term}
    chosen: set[Term] = set()
    n_coefficients = 1
    while products[-1, -1] > NEGLIGIBLE:
        best_change, best_terms, best_columns = 0.0, [], []
        for term in columns_by_term:
            if term in chosen:
                continue
            terms = [part for part in [*parts[term], term] if part not in chosen]
            columns = [column for part in terms for column in columns_by_term[part]]
            change, rank = _criterion(products, columns, n_rows)
            if change < best_change and (n_coefficients + rank) * MIN_ROWS_PER_COEFFICIENT <= n_rows:
                best_change, best_terms, best_columns = change, terms, columns
        if not best_terms:
            break
        chosen.update(best_terms)
        products, rank = _sweep(products, best_columns)
        n_coefficients += rank
    return chosen


def _drop_terms(products: Floats, n_rows: int, columns_by_term: dict[Term, list[int]]) -> list[Term]:
    """A product can enter on the strength of its parts alone, and a later term can make an earlier one needless."""

    def criterion(terms: list[Term]) -> float:
        return _criterion(products, [column for term in terms for column in columns_by_term[term]], n_rows)[0]

    kept = list(columns_by_term)
    while kept:
        droppable = [term for term in kept if not any(is_part_of(term, other) for other in kept)]
        best = min(([other for other in kept if other != term] for term in droppable), key=criterion)
        if criterion(best) > criterion(kept):
            break
        kept = best
    return kept
