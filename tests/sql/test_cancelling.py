import psutil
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


def zigzag(n_points):
    """Each vertex lies further out than the last, so Douglas-Peucker cuts off one at a time."""
    point = "st_point(5 + mod(i, 2) * (0.01 + i / 1e7), 52 + i / 1e7)"
    return f"(select st_makeline({point}) from generate_series(1, {n_points}) as i)"


@pytest.mark.parametrize(("call", "n_points"), [("simplify_track({})", 200_000), ("traclus(array[{}])", 150_000)])
def test_a_kernel_that_would_run_for_minutes_can_be_cancelled(case, call, n_points):
    case.rows(f"select wayfix.{call.format(zigzag(10))}")  # compiles it
    backend = psutil.Process(case.connection.info.backend_pid)
    before_s = backend.cpu_times().user
    case.connection.execute("set statement_timeout = '2s'")
    with pytest.raises(psycopg.errors.QueryCanceled):
        case.connection.execute(f"select wayfix.{call.format(zigzag(n_points))}")
    case.connection.execute("reset statement_timeout")
    assert backend.cpu_times().user - before_s < 5


def test_too_dense_a_clustering_is_refused_at_once(db):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="limit is 100,000,000,000"):
        db.connection.execute(f"select wayfix.traclus(array[{zigzag(400_000)}], epsilon_m => 5000, bias_bits => 0)")
