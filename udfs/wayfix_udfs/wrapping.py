"""What every PL/Python wrapper shares."""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

INVALID_PARAMETER_VALUE = "22023"


def call(plpy: Any, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Calls the function, and turns its ValueError into the SQL error for a bad argument."""
    try:
        return function(*arguments, **options)
    except ValueError as error:
        plpy.error(str(error), sqlstate=INVALID_PARAMETER_VALUE)
        raise
