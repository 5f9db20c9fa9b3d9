import psycopg
import pytest

# It gives up by itself, so that a failure cannot hang the tests.
BUSY = """
do language plpython3u $$
import time
from wayfix_udfs import wrapping
def busy():
    while time.process_time() < deadline:
        sum(range(100_000))
    plpy.error("ran to its end")
def busy_in_numba():
    try:
        busy()
    except BaseException as error:
        raise SystemError("returned a result with an exception set") from error
deadline = time.process_time() + 20
wrapping.call(plpy, {})
$$
"""


@pytest.mark.parametrize("function", ["busy", "busy_in_numba"])
def test_a_long_python_call_can_be_cancelled_and_the_session_goes_on(case, function):
    case.connection.execute("set statement_timeout = '500ms'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        case.connection.execute(BUSY.format(function))
    case.connection.execute("reset statement_timeout")
    assert case.value("select low < 0.5 and high > 0.5 from wayfix.rate_interval('{4, 6}', '{10, 10}')")
