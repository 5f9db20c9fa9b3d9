import psycopg
import pytest

from tests.toolbox.planes import Plane


@pytest.fixture(params=[(5, 52), (179.9999, -17), (-40, 89.99)], ids=["Utrecht", "antimeridian", "pole"])
def plane(request):
    return Plane(*request.param)


@pytest.fixture
def refusal(db):
    """The message with which a query is refused for a bad argument."""

    def refusal(query):
        with pytest.raises(psycopg.errors.InvalidParameterValue) as raised, db.connection.transaction():
            db.rows(query)
        return raised.value.diag.message_primary

    return refusal
