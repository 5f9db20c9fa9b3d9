import psycopg
import pytest

POINTS = '{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}'


def test_an_analysts_own_rows_are_fitted_and_predicted(db):
    model = db.value("""
        select wayfix.fit_linear(jsonb_agg(own), 'y')::text
        from (values (1, 3), (2, 5), (3, 6), (4, 10), (null, 1)) as own (x, y)
    """)
    found = db.rows("select term, estimate from wayfix.linear_coefficients(%s) order by ordinal", model)
    assert dict(found) == pytest.approx({"intercept": 0.5, "x": 2.2})
    assert db.value("select statistic from wayfix.linear_tests(%s) where test = 'regression'", model) == pytest.approx(
        24.2 / 0.9
    )

    known, absent = db.rows("select * from wayfix.predict_linear(%s, %s)", model, '[{"x": 2.5}, {}]')
    t_value = 4.302652730
    assert known.mean_confidence_high == pytest.approx(6 + t_value * (0.9 / 4) ** 0.5)
    assert known.prediction_low == pytest.approx(6 - t_value * (0.9 * 1.25) ** 0.5)
    assert (absent.ordinal, absent.predicted, absent.reason) == (2, None, "x is absent")
    assert db.rows("select * from wayfix.predict_linear(%s, '[]')", model) == []


def test_a_perfect_fit_and_null_give_no_error(db):
    exact = """wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [0, 0, 0, 0]}', 'y', should_select => true)"""
    assert db.rows(f"select term, estimate, p_value from wayfix.linear_coefficients({exact})") == [
        ("intercept", 0, None)
    ]
    assert db.value("select wayfix.fit_linear(null, 'y')") is None
    assert db.rows("select * from wayfix.linear_scores(null)") == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (f"fit_linear('{POINTS}', 'z')", "no column 'z'"),
        (f"fit_linear('{POINTS}', 'y', '{{x,x^2,x:x:x}}')", "too few for 4 coefficients"),
        (f"fit_linear('{POINTS}', 'y', '{{y}}')", "not one of the terms"),
        (f"fit_linear('{POINTS}', 'y', '{{NULL}}')", "must not hold NULL"),
        (f"fit_linear('{POINTS}', 'y', level => 95)", "level must be between 0 and 1"),
        ("""fit_linear('{"x": [1, "NaN"], "y": [1, 2]}', 'y')""", "x must hold only finite numbers or only text"),
        ("""fit_linear('{"x": [1], "y": [1, 2]}', 'y')""", "equally long"),
        ("fit_linear('7', 'y')", "must be an array of objects"),
        (f"predict_linear('{{}}', '{POINTS}')", "must be a result of wayfix.fit_linear"),
        (f"""predict_linear(wayfix.fit_linear('{POINTS}', 'y'), '[{{"x": "far"}}]')""", "x must be a number"),
    ],
)
def test_bad_arguments_are_named(db, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.rows(f"select * from wayfix.{call}")
