-- Least squares in the five steps of the Timeline accuracy paper, on any features.

create or replace function wayfix.fit_linear(
    observations jsonb, response text, terms text[] default null, angles text[] default null,
    group_by text default null, also_test text[] default null, should_select boolean default false,
    level float8 default 0.95
)
returns jsonb
language plpython3u immutable parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.linear import calls
return wrapping.call(
    plpy, calls.fit, observations, response, terms=terms, angles=angles, group_by=group_by, also_test=also_test,
    should_select=should_select, level=level,
)
$$;

comment on function wayfix.fit_linear is
$$A least-squares model, with its data checks, tests, residual diagnostics and scores. observations is jsonb_agg of
rows, or an object of arrays; text is a category. terms are columns, products (a:b) and squares (a^2), by default
every other column. Columns named in angles are degrees, and enter as sine and cosine. should_select keeps terms by
stepwise selection on BIC. group_by names the column whose groups are held out in five folds. also_test names columns
to test without fitting them. Rows with a NULL are counted and left out. NULL for NULL observations.
Example:
select wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}', 'y') -> 'terms'
Result:
["x"]$$;

create or replace function wayfix.predict_linear(model jsonb, observations jsonb, level float8 default 0.95)
returns table (
    ordinal integer, predicted float8, mean_confidence_low float8, mean_confidence_high float8, prediction_low float8,
    prediction_high float8, upper_prediction_bound float8, reason text
)
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.linear import calls
return wrapping.call(plpy, calls.predict, model, observations, level)
$$;

comment on function wayfix.predict_linear is
$$A row per observation, in order. mean_confidence is the interval of the average response, which the Timeline paper
used; prediction is that of one new observation; upper_prediction_bound is its one-sided form. All are NULL, with the
reason, for an absent value or for categories that were not fitted.
Example:
select round(predicted::numeric, 2)
from wayfix.predict_linear(wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}', 'y'), '[{"x": 5}]')
Result:
11.50$$;

create or replace function wayfix.linear_coefficients(model jsonb)
returns table (
    ordinal bigint, term text, estimate float8, standard_error float8, t_value float8, p_value float8,
    confidence_low float8, confidence_high float8
)
language sql immutable parallel safe
as $$
    select ordinality, term, estimate, standard_error, t_value, p_value, confidence_low, confidence_high
    from rows from (
        jsonb_to_recordset(model -> 'coefficients') as (
            term text, estimate float8, standard_error float8, t_value float8, p_value float8, confidence_low float8,
            confidence_high float8
        )
    ) with ordinality
$$;

comment on function wayfix.linear_coefficients is
$$The coefficients of a result of fit_linear. The first level of a category, in code point order, is its baseline. A
column that earlier ones determine has no row.
Example:
select term, round(estimate::numeric, 2)
from wayfix.linear_coefficients(wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}', 'y'))
Result:
intercept|0.50
x|2.20$$;

create or replace function wayfix.linear_tests(model jsonb)
returns table (
    ordinal bigint, test text, term text, statistic float8, df integer, residual_df integer, p_value float8,
    sum_of_squares float8
)
language sql immutable parallel safe
as $$
    select ordinality, test, term, statistic, df, residual_df, p_value, sum_of_squares
    from rows from (
        jsonb_to_recordset((model -> 'tests') || (model -> 'diagnostics')) as (
            test text, term text, statistic float8, df integer, residual_df integer, p_value float8,
            sum_of_squares float8
        )
    ) with ordinality
$$;

comment on function wayfix.linear_tests is
$$The F tests of a result of fit_linear: regression, term (type II), addition (a column of also_test) and
addition_by_group (the same on each group's mean residual). Then its residual diagnostics: skewness, kurtosis,
jarque_bera, durbin_watson, largest_cooks_distance, breusch_pagan and reset.
Example:
select round(statistic::numeric, 2)
from wayfix.linear_tests(wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}', 'y'))
where test = 'regression'
Result:
26.89$$;

create or replace function wayfix.linear_scores(model jsonb)
returns table (
    ordinal bigint, scored_on text, interval_kind text, n_observations integer, n_unanswered integer, coverage float8,
    mean_predicted float8, sd_predicted float8, mean_width float8, sd_width float8, median_width float8
)
language sql immutable parallel safe
as $$
    select
        ordinality, scored_on, interval_kind, n_observations, n_unanswered, coverage, mean_predicted, sd_predicted,
        mean_width, sd_width, median_width
    from rows from (
        jsonb_to_recordset(model -> 'scores') as (
            scored_on text, interval_kind text, n_observations integer, n_unanswered integer, coverage float8,
            mean_predicted float8, sd_predicted float8, mean_width float8, sd_width float8, median_width float8
        )
    ) with ordinality
$$;

comment on function wayfix.linear_scores is
$$How often each kind of interval held the observation, and its width, on the fitted rows and on held-out groups. An
unanswered row is a miss. The width of the one-sided bound is the bound itself.
Example:
select coverage
from wayfix.linear_scores(wayfix.fit_linear('{"x": [1, 2, 3, 4], "y": [3, 5, 6, 10]}', 'y'))
where interval_kind = 'prediction_interval'
Result:
1$$;

create or replace function wayfix._fit_paper_models(observations json)
returns jsonb
language plpython3u immutable strict parallel safe
as $$
from wayfix_udfs import wrapping
from wayfix_udfs.linear import calls
return wrapping.call(plpy, calls.fit_paper, observations)
$$;
