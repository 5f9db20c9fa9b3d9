"""What every PL/Python wrapper shares."""

import ctypes
import signal
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Result = TypeVar("Result")

INVALID_PARAMETER_VALUE = "22023"
QUERY_CANCELED = "57014"
CANCEL_CHECK_S = 0.2


class _Cancelled(BaseException):
    pass


def call(plpy: Any, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Calls the function so that it can be cancelled, and turns its ValueError into the error for a bad argument."""
    _watch_for_cancels()
    outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, CANCEL_CHECK_S, CANCEL_CHECK_S)
    try:
        try:
            return function(*arguments, **options)
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)
    except ValueError as error:
        plpy.error(str(error), sqlstate=INVALID_PARAMETER_VALUE)
        raise
    except (_Cancelled, SystemError) as error:
        # numba wraps whatever is raised while it hands over a kernel's result.
        if isinstance(error, SystemError) and not any(_watch_for_cancels()):
            raise
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        # A module's cache may be half updated, so the next call starts afresh.
        for name in [name for name in sys.modules if name.partition(".")[0] == __package__]:
            del sys.modules[name]
        plpy.error("canceling statement due to user request or timeout", sqlstate=QUERY_CANCELED)
        raise


@cache
def _watch_for_cancels() -> list[ctypes.c_int]:
    """PostgreSQL only sets a flag, which PL/Python never reads. A timer of CPU time, unused by the server, does."""
    server = ctypes.CDLL(None)
    flags = [ctypes.c_int.in_dll(server, name) for name in ("QueryCancelPending", "ProcDiePending")]

    def check(*_: object) -> None:
        if any(flags):
            raise _Cancelled

    signal.signal(signal.SIGVTALRM, check)
    signal.siginterrupt(signal.SIGVTALRM, False)
    return flags
