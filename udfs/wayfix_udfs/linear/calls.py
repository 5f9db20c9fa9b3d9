"""What the SQL functions call: from their arguments to the kernels and back."""

import json
from typing import Any

from wayfix_udfs.linear.design import count_rows, read_table
from wayfix_udfs.linear.model import fit_linear, predict_linear
from wayfix_udfs.linear.paper import fit_paper_models
from wayfix_udfs.plain_json import dumps, plain


def fit(observations: str | None, response: str | None, **options: Any) -> str | None:
    if observations is None or response is None:
        return None
    given = {name: value for name, value in options.items() if value is not None}
    if any(None in value for value in given.values() if isinstance(value, list)):
        raise ValueError("terms, angles and also_test must not hold NULL")
    return dumps(fit_linear(read_table(json.loads(observations)), response, **given))


def predict(model: str, observations: str, level: float) -> list[dict[str, Any]]:
    rows = json.loads(observations)
    table = read_table(rows)
    n_rows = count_rows(rows)
    if not n_rows:
        return []
    try:
        columns = plain(predict_linear(json.loads(model), table, n_rows, level))
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError("model must be a result of wayfix.fit_linear") from error
    return [{"ordinal": row + 1} | {name: values[row] for name, values in columns.items()} for row in range(n_rows)]


def fit_paper(observations: str) -> str | None:
    return dumps(fit_paper_models(read_table(json.loads(observations))))
