"""The reference page says what the catalogue says, and its examples are true."""

import psycopg
import pytest

from wayfix import sql_reference


def printed(connection, query):
    """The rows as `psql -At` prints them."""
    result = connection.execute(query.encode()).pgresult
    rows = ([result.get_value(row, column) or b"" for column in range(result.nfields)] for row in range(result.ntuples))
    return b"\n".join(map(b"|".join, rows)).decode().strip("\n")


def test_the_page_is_current(db):
    expected = sql_reference.page(db.connection)
    assert sql_reference.PAGE.read_text(encoding="utf-8") == expected, "run: make sql-reference"


def test_every_public_function_is_described(db):
    assert [each.name for each in sql_reference.public_functions(db.connection) if not each.description] == []


def test_every_example_runs_and_gives_its_result(case):
    case.run("build")
    examples = [each for each in sql_reference.public_functions(case.connection) if each.example]
    faults = []
    for function in examples:
        try:
            with case.connection.transaction(force_rollback=True):
                rows = printed(case.connection, function.example)
        except psycopg.Error as error:
            faults.append(f"{function.name}: {error}")
        else:
            if function.result not in (None, rows):
                faults.append(f"{function.name}: {rows!r} is not {function.result!r}")
    assert len(examples) > 25
    if faults:
        pytest.fail("\n".join(faults))
